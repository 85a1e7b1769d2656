#include "registry/upstream/asking.h"

#include "base/date.h"
#include "base/map.h"
#include "formats/wishes.h"
#include "pkg/marker.h"
#include "pkg/name.h"
#include "pkg/python.h"
#include "pkg/torch.h"
#include "registry/core/snapshot.h"
#include "registry/finder/match.h"
#include "registry/finder/stack_answer.h"
#include "registry/finder/wanted.h"
#include "registry/upstream/lookup.h"
#include "registry/upstream/transfer.h"

/* The installer waits for two minutes. */
enum { MAX_ROUNDS = 24, MAX_MILLISECONDS = 90000, MAX_NAMES = 1000, OLDER_AT_ONCE = 12 };

/* An answer chooses builds. What is then learnt of them may change it, so it is asked for again. */
struct inquiry {
    struct op *op;
    int64_t deadline;
    struct map names, asked,
        chosen; /* that were looked up; errands that were run; unread projects */
    size_t name_count;
};

/* A requirement of a chosen build. */
struct wanted {
    const char *project;
    struct specifier versions;
    const struct filename *like;
};

/* What one answer makes worth learning. */
struct lesson {
    struct inquiry *inquiry;
    struct op op; /* with the answer's arena */
    struct LIST_OF(struct errand_order) orders;
    struct LIST_OF(struct errand *) errands;
    struct strings names;
    struct LIST_OF(struct wanted) wanted;
    bool is_news;
};

static bool is_new(struct map *seen, const char *key)
{
    bool is_absent = !map_find(seen, key);

    map_at(seen, key, 0);
    return is_absent;
}

static bool add_name(struct inquiry *inquiry, struct arena *arena, struct strings *names,
                     const char *name)
{
    if (inquiry->name_count == MAX_NAMES || !is_new(&inquiry->names, name))
        return false;
    inquiry->name_count++;
    PUSH(arena, *names, name);
    return true;
}

static bool want_metadata(struct lesson *lesson, struct txn *txn, const struct build *build)
{
    struct upstream_file file;
    const char *metadata;

    if (build_is_inspected(build) || !build->metadata_sha256 || lesson->op.registry->is_replica)
        return true;
    if (!upstream_file_rows_get(txn, build->id, &file)
        || !upstream_file_rows_metadata(txn, file.id, &metadata))
        return false;
    struct errand_order order = transfer_order_metadata(txn->arena, &file);
    if (!metadata && is_new(&lesson->inquiry->asked, order.key))
        PUSH(txn->arena, lesson->orders, order);
    return true;
}

struct kin {
    struct wanted wanted;
    const char *below; /* a version's key; or NULL */
};

static bool is_kin(void *context, struct arena *scratch, const struct build *build, bool *keep)
{
    const struct kin *kin = context;
    const struct filename *name = &build->package.name, *like = kin->wanted.like;

    (void)scratch;
    *keep = name->kind == FILE_WHEEL && !build->yanked
            && (!kin->below || strcmp(build->version_key, kin->below) < 0)
            && specifier_admits(&kin->wanted.versions, &name->version)
            && platform_tags_overlap(name->platform, like->platform)
            && python_tags_overlap(name->python, name->abi, like->python, like->abi);
    return true;
}

static bool want_kin(struct lesson *lesson, struct txn *txn, struct kin kin, size_t most)
{
    struct builds found;

    if (!build_rows_scan(txn, &(struct build_scan){kin.wanted.project, NULL, most, is_kin, &kin},
                         &found))
        return false;
    EACH(build, found)
        if (platform_tags_system(build->package.name.platform) != SYSTEM_ANY
            && !want_metadata(lesson, txn, build))
            return false;
    return true;
}

static void want_requirements(struct lesson *lesson, const struct package *package,
                              const char *extras)
{
    struct arena *arena = lesson->op.arena;
    struct marker_world world = {
        platform_parse(package->name.platform.count ? package->name.platform.items[0] : "any"),
        .extras = extras};
    struct requirement line;
    struct specifier versions;

    if (torch_is_extension(package))
        add_name(lesson->inquiry, arena, &lesson->names, TORCH_PROJECT);
    EACH_STRING(text, package->requires_dist)
        if (requirement_parse(arena, text, &line) && marker_holds(line.marker, world)
            && specifier_parse(arena, line.specifier, &versions)
            && add_name(lesson->inquiry, arena, &lesson->names, line.project))
            PUSH(arena, lesson->wanted, {line.project, versions, &package->name});
}

/* A second unread choice from one project means that more may follow, so those come in a batch. */
static bool study_unread(struct lesson *lesson, struct txn *txn, const struct build *build)
{
    const struct filename *name = &build->package.name;
    struct errand *transfer = errand_find(
        &lesson->op,
        transfer_order(txn->arena, &(struct upstream_file){.id = build->id}, false).key);
    size_t before = lesson->orders.count;

    if (transfer && errand_follow(transfer, 0, 0).is_whole
        && is_new(&lesson->inquiry->asked, transfer->order.key))
        PUSH(txn->arena, lesson->errands, transfer);
    return want_metadata(lesson, txn, build)
           && (lesson->orders.count == before || is_new(&lesson->inquiry->chosen, name->project)
               || want_kin(lesson, txn,
                           (struct kin){{name->project, .like = name}, build->version_key},
                           OLDER_AT_ONCE));
}

/* `extras` is NULL if its requirements do not matter. */
static bool study(struct lesson *lesson, const json_t *described, const char *extras)
{
    AUTO_TXN struct txn txn = {0};
    struct build *build;

    if (!op_begin(&lesson->op, &txn, TXN_READ)
        || !snapshot_find(&txn, json_text_at(described, "key"), false, &build))
        return false;
    lesson->is_news |=
        build_is_inspected(build) && text_equal(json_text_at(described, "keeping"), "unfetched");
    if (extras)
        want_requirements(lesson, &build->package, extras);
    return build_is_inspected(build) || study_unread(lesson, &txn, build);
}

/* Only its metadata shows whether a required project is one to choose for. */
static bool study_required(struct lesson *lesson)
{
    AUTO_TXN struct txn txn = {0};

    if (!op_begin(&lesson->op, &txn, TXN_READ))
        return false;
    EACH(wanted, lesson->wanted)
        if (!want_kin(lesson, &txn, (struct kin){.wanted = *wanted}, 1))
            return false;
    return true;
}

/* What cannot be learnt stays unknown, and the answer says so. */
static void run_errands(struct lesson *lesson)
{
    struct op *op = &lesson->op;
    int64_t deadline = lesson->inquiry->deadline;
    struct errand *errand;

    EACH(order, lesson->orders)
        if (errand_join(op, *order, deadline, &errand))
            PUSH(op->arena, lesson->errands, errand);
    EACH(each, lesson->errands)
        lesson->is_news |= errand_await(op, *each, deadline);
}

static bool learn(struct inquiry *inquiry, struct op op, const json_t *answer)
{
    struct lesson lesson = {inquiry, .op = op};
    const json_t *best = json_array_get(json_object_get(answer, "matches"), 0);

    if (best && !study(&lesson, json_object_get(best, "build"), NULL))
        return false;
    EACH_JSON(member, json_object_get(answer, "builds"))
        if (!study(&lesson, json_object_get(member, "build"), json_text_at(member, "extras")))
            return false;
    lesson.is_news |= lesson.names.count > 0;
    if (lookup_projects(&lesson.op, lesson.names, LOOKUP_USUAL) && !study_required(&lesson))
        return false;
    run_errands(&lesson);
    return lesson.is_news;
}

static void release_arena(void *arena)
{
    arena_release(arena);
}

typedef bool question(struct op *op, const char *text, struct pairs parameters, json_t **answer);

static bool ask(struct op *op, question *put, struct strings names, const char *text,
                struct pairs parameters, json_t **answer)
{
    struct inquiry inquiry = {op,
                              date_milliseconds() + MAX_MILLISECONDS,
                              {op->arena, NULL},
                              {op->arena, NULL},
                              {op->arena, NULL},
                              0};
    struct arena *arena = ARENA_NEW(op->arena, struct arena);
    struct strings distinct = {0};
    bool has_upstreams;

    if (!lookup_has_upstreams(op, &has_upstreams))
        return false;
    if (!has_upstreams)
        return put(op, text, parameters, answer);
    EACH_STRING(name, names)
        add_name(&inquiry, op->arena, &distinct, name);
    if (!lookup_projects(op, distinct, LOOKUP_USUAL))
        return false;
    arena_defer(op->arena, release_arena, arena);
    for (int round = 1;; round++) {
        struct op trial = *op;
        arena_release(arena);
        trial.arena = arena;
        trial.warnings = (struct strings){0};
        if (!put(&trial, text, parameters, answer))
            return false;
        trial.err = &(struct error){0};
        if (round == MAX_ROUNDS || date_milliseconds() > inquiry.deadline
            || !learn(&inquiry, trial, *answer))
            break;
    }
    /* An answer that may rest on what could not be fetched must not be kept. */
    op->fresh_until = 1;
    return true;
}

static bool stack_text(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    struct stack_request request;
    struct solution solution;

    return stack_request_read(op, text, parameters, &request)
           && stack_answer_solve(op, &request, &solution)
           && stack_answer(op, &request, &solution, answer);
}

bool asking_stack(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    struct wishes wishes = {0};
    struct strings names = {0};

    EACH(parameter, parameters)
        if (text_equal(parameter->key, "require")
            && !wishes_read(op->arena, parameter->value, &wishes, op->err))
            return false;
    EACH(wish, wishes)
        if (!wish->is_url)
            PUSH(op->arena, names, wish->requirement.project);
    if (!ask(op, stack_text, names, text, parameters, answer))
        return false;
    wanted_note_stack(op, text, *answer);
    return true;
}

bool asking_match(struct op *op, const char *text, struct pairs parameters, json_t **answer)
{
    const char *given = pairs_get(parameters, "project"),
               *name = given ? name_normalize(op->arena, given) : NULL;

    if (!(name ? ask(op, match_text, (struct strings){&name, 1}, text, parameters, answer)
               : match_text(op, text, parameters, answer)))
        return false;
    wanted_note_match(op, text, parameters, *answer);
    return true;
}
