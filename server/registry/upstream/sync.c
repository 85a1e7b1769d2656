#include "registry/upstream/sync.h"

#include "registry/core/access.h"

#include "registry/core/owner.h"
#include "registry/upstream/asking.h"
#include "registry/upstream/closure.h"

#include "registry/upstream/lookup.h"

enum { MAX_ROUNDS = 100 };

struct sync {
    struct op *op;
    struct sync_request request;
    struct selectors view;
    struct upstreams all;
    struct haul haul;
    struct map looked_up;
};

static bool begin(struct sync *sync)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = sync->op;
    const char *name = sync->request.manner.upstream, *view = sync->request.view;

    if (!access_require(op, SCOPE_ADMIN, "a sync")
        || !selectors_add_path(op->arena, &sync->view, text_split(op->arena, view ? view : "", "/"),
                               op->err)
        || !op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &sync->all))
        return false;
    if (op->registry->is_offline)
        return FAIL(op->err, ERROR_CONFLICT, "the server is offline");
    EACH(upstream, sync->all)
        if (owner_is_active(upstream) && (!name || text_equal(upstream->name, name))
            && (sync->request.wishes.count || owner_lists_all(upstream)))
            return true;
    if (name ? !owner_is_active(owner_named(sync->all, name))
             : sync->request.wishes.count || !sync->all.count)
        return FAIL(op->err, ERROR_NOT_FOUND,
                    "there is no upstream%s%.80s; 'wheelyard upstream add' adds one",
                    name ? " named " : "", name ? name : "");
    return FAIL(op->err, ERROR_INVALID,
                "a simple index is too large to take whole; name requirements with -r FILE");
}

static bool list_files(struct sync *sync, const struct upstream *upstream, struct builds *wanted)
{
    AUTO_TXN struct txn txn = {0};
    struct snapshot snapshot;
    struct strings projects;
    struct builds builds;
    struct entries judged;

    if (!snapshot_begin(&snapshot, sync->op, &txn, TXN_READ)
        || !upstream_rows_projects(&txn, upstream->name, &projects))
        return false;
    struct upstreams now;
    if (!upstream_rows_all(&txn, &now))
        return false;
    if (owner_named(now, upstream->name)->warning)
        op_warn(sync->op, owner_named(now, upstream->name)->warning);
    EACH_STRING(project, projects) {
        if (!build_rows_of_project(&txn, project, NULL, &builds)
            || !snapshot_judge_all(&snapshot, txn.arena, &sync->view, builds, &judged))
            return false;
        EACH(entry, judged)
            if (entry->fit.verdict != VERDICT_NO && offer_serves(entry->offer.standing))
                PUSH(txn.arena, *wanted, *entry->build);
    }
    return true;
}

static bool sync_lists(struct sync *sync)
{
    struct builds wanted = {0};

    EACH(upstream, sync->all)
        if (owner_is_active(upstream) && owner_lists_all(upstream)
            && (!sync->request.manner.upstream
                || text_equal(upstream->name, sync->request.manner.upstream))
            && !(lookup_page(sync->op, upstream, "", LOOKUP_SYNC)
                 && list_files(sync, upstream, &wanted)))
            return false;
    return haul_files(&sync->haul, wanted, &(bool){false}) && haul_keep(&sync->haul, wanted);
}

static bool look_up_new(struct sync *sync, struct op *op, struct strings projects, bool *is_news)
{
    struct strings names = {0};

    EACH_STRING(project, projects) {
        if (!map_find(&sync->looked_up, project)) {
            map_add(&sync->looked_up, project, 0);
            PUSH(op->arena, names, project);
        }
    }
    *is_news = names.count;
    return lookup_projects(op, names, LOOKUP_SYNC);
}

/* The GPU builds are chosen as a set, and their torch narrows the view for the rest. */
static bool choose_set(struct sync *sync, struct op *op, struct selectors *view, json_t **members)
{
    struct buffer machine = {.arena = op->arena};
    struct pairs parameters = {0};
    json_t *answer;

    *view = sync->view;
    *members = NULL;
    if (!view->names_gpu && !view->lacks_gpu && !view->torch.release.count)
        return true;
    EACH(selector, view->given)
        buffer_format(&machine, "%s=%s\n", selector->key, selector->value);
    EACH(wish, sync->request.wishes)
        pairs_add(op->arena, &parameters, "require", wish->text);
    /* The answer has commands, which need an address, and are not used. */
    if (!url_parse(op->arena, "http://localhost", &op->base, op->err)
        || !asking_stack(op, buffer_text(&machine), parameters, &answer))
        return false;
    EACH_JSON(conflict, json_object_get(answer, "conflicts"))
        return FAIL(op->err, ERROR_CONFLICT, "%s", json_text_at(conflict, "reason"));
    *members = json_object_get(answer, "builds");
    view->given = pairs_without(op->arena, view->given, "");
    return view->torch.release.count || !json_text_at(answer, "torch")
           || selectors_add(op->arena, view, "torch", json_text_at(answer, "torch"), op->err);
}

/* Pages, then metadata, then files: each can change what the requirements come to. */
static bool sync_round(struct sync *sync, bool *is_news)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = *sync->op;
    struct selectors view;
    struct closure closure;
    json_t *members;

    op.arena = &arena;
    if (!choose_set(sync, &op, &view, &members)
        || !closure_find(&op, &view, sync->request.wishes, members, &closure)
        || !look_up_new(sync, &op, closure.projects, is_news)
        || (!*is_news && !haul_metadata(&sync->haul, closure.builds, is_news))
        || (!*is_news && !haul_files(&sync->haul, closure.builds, is_news)))
        return false;
    if (*is_news)
        return true;
    EACH_STRING(problem, closure.problems)
        PUSH(sync->op->arena, sync->haul.failures, text_copy(sync->op->arena, problem));
    EACH(build, closure.builds)
        if (build->package.name.kind != FILE_WHEEL)
            op_warn(
                sync->op,
                text_format(sync->op->arena,
                            "%s has no wheel for the view; what building it takes was not synced",
                            build->package.name.text));
    return haul_keep(&sync->haul, closure.builds);
}

static bool sync_wishes(struct sync *sync)
{
    bool is_news = true;

    if (!sync->view.python.version.count || !selectors_get(&sync->view, "platform"))
        op_warn(sync->op,
                "the view names no Python or no platform, so the wheels for all of them are taken");
    for (int round = 0; is_news; round++)
        if (round == MAX_ROUNDS ? !FAIL(sync->op->err, ERROR_CONFLICT,
                                        "the requirements do not settle; pin more of them")
                                : !sync_round(sync, &is_news))
            return false;
    return true;
}

bool sync_run(struct op *op, struct sync_request request, json_t **answer)
{
    struct sync sync = {op, request, .looked_up.arena = op->arena};

    sync.haul = (struct haul){op, request.manner, .tried.arena = op->arena};
    if (!begin(&sync) || !(request.wishes.count ? sync_wishes(&sync) : sync_lists(&sync)))
        return false;
    *answer = op_answer(
        op, json_keep(op->arena,
                      json_pack("{sI sI sI so}", "files", (json_int_t)sync.haul.files, "fetched",
                                (json_int_t)sync.haul.fetched, "bytes", (json_int_t)sync.haul.bytes,
                                "failures", json_texts(sync.haul.failures))));
    return true;
}

bool sync_upstream(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    json_t *require = json_object_get(fields, "require"), *view = json_object_get(fields, "view"),
           *confirm = json_object_get(fields, "confirm");
    struct sync_request request = {
        .view = json_string_value(view),
        .manner = {text_lower(op->arena, name), .is_confirmed = json_is_true(confirm)}};

    if (!json_check_keys(fields, "require view confirm", op->err))
        return false;
    if ((require && !json_is_string(require)) || (view && !request.view)
        || (confirm && !json_is_boolean(confirm)))
        return FAIL(op->err, ERROR_INVALID,
                    "require and view must be strings, and confirm true or false");
    return (!require
            || wishes_read(op->arena, json_string_value(require), &request.wishes, op->err))
           && sync_run(op, request, answer);
}
