#include "registry/upstream/lookup.h"

#include <time.h>

#include "base/date.h"
#include "catalog/upstream_file_rows.h"
#include "pkg/filename.h"
#include "pkg/name.h"
#include "registry/core/offer.h"
#include "registry/core/owner.h"
#include "registry/manage/upstreams.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/reading.h"

/* In milliseconds. pip gives up after 15 seconds. */
enum {
    WAIT_FOR_FIRST = 12000,
    WAIT_FOR_FRESHER = 3000,
    WAIT_WHILE_FAILING = 300,
    WAIT_FOR_NAMES = 8000,
    WAIT_IN_SYNC = 3600000
};

enum { MAX_UNNAMED = 96, NAMES_AT_ONCE = 16 };

/* One page that is needed. */
struct needed_page {
    const struct upstream *upstream;
    const char *project;
    bool is_optional; /* an old page, or hosted files, can stand in */
    bool is_partial;  /* the cache may have dropped rows of the old page */
    struct fetch_job *job;
};

struct lookup {
    struct op *op;
    enum lookup_manner manner;
    struct LIST_OF(struct needed_page) needs;
    struct LIST_OF(struct needed_page) listed; /* each project that has an upstream to ask */
};

static void note_freshness(struct op *op, int64_t until)
{
    op->fresh_until = op->fresh_until && op->fresh_until < until ? op->fresh_until : until;
}

/* `until` is 0 if the page was never read, and 1 if it must be read anew. */
static bool read_freshness(struct txn *txn, const struct needed_page *need, int64_t *until)
{
    struct upstream_page pages[UPSTREAM_MAX_URLS];

    if (!upstream_rows_pages(txn, need->upstream->name,
                             refresh_subject(need->upstream, need->project), pages))
        return false;
    *until = INT64_MAX;
    for (size_t place = 0; place < need->upstream->urls.count; place++) {
        int64_t own = !pages[place].is_known     ? 0
                      : pages[place].fresh_until ? pages[place].fresh_until
                                                 : 1;
        *until = own < *until ? own : *until;
    }
    return true;
}

static bool add_need(struct lookup *lookup, struct txn *txn, struct needed_page need)
{
    struct op *op = lookup->op;
    int64_t until;

    if (!owner_is_active(need.upstream) || op->registry->is_offline)
        return true;
    if (!read_freshness(txn, &need, &until))
        return false;
    if (op->registry->is_replica)
        return until || need.is_optional || fetch_job_check_writer(op);
    bool is_forced = lookup->manner >= LOOKUP_ANEW;
    need.is_optional = (need.is_optional || until) && !is_forced;
    need.is_partial = until == 1;
    if (until > time(NULL) && !is_forced)
        note_freshness(op, until);
    else
        PUSH(op->arena, lookup->needs, need);
    return true;
}

static int64_t patience_for(const struct lookup *lookup, const struct needed_page *need)
{
    if (!need->is_optional)
        return lookup->manner == LOOKUP_SYNC ? WAIT_IN_SYNC : WAIT_FOR_FIRST;
    if (need->upstream->failure)
        return WAIT_WHILE_FAILING;
    return need->is_partial ? WAIT_FOR_FIRST : WAIT_FOR_FRESHER;
}

static bool shrug_off(struct op *op, const struct needed_page *need)
{
    note_freshness(op, time(NULL));
    if (!need->is_optional && op->err->kind != ERROR_NOT_FOUND)
        return false;
    *op->err = (struct error){0};
    return true;
}

static bool note_new_freshness(struct op *op, const struct needed_page *need)
{
    AUTO_TXN struct txn txn = {0};
    int64_t until;

    if (!op_begin(op, &txn, TXN_READ) || !read_freshness(&txn, need, &until))
        return false;
    note_freshness(op, until ? until : time(NULL));
    return true;
}

static bool meet_needs(struct lookup *lookup)
{
    struct op *op = lookup->op;
    int64_t start = date_milliseconds();

    EACH(need, lookup->needs) {
        struct fetch_job_order order =
            refresh_order(op->arena, need->upstream, need->project, lookup->manner);
        if (!fetch_job_join(op, order, start + patience_for(lookup, need), &need->job)
            && !shrug_off(op, need))
            return false;
    }
    EACH(need, lookup->needs)
        if (need->job
            && !(fetch_job_await(op, need->job, start + patience_for(lookup, need))
                     ? note_new_freshness(op, need)
                     : shrug_off(op, need)))
            return false;
    lookup->needs.count = 0;
    return true;
}

static bool is_looked_up(const struct lookup *lookup, const struct project *project)
{
    return offer_serves(offer_of_project(project))
           && (!project->is_hosted || project->merges || lookup->manner == LOOKUP_FALLBACK);
}

/* An upstream without a glob has the names that it lists, so its list comes first. */
static bool add_lists(struct lookup *lookup, struct txn *txn, struct upstreams all,
                      const struct owner *owner)
{
    EACH(upstream, all)
        if (upstream != owner->upstream && owner_admits(owner, upstream)
            && !add_need(
                lookup, txn,
                (struct needed_page){upstream, "", .is_optional = owner->project.is_hosted}))
            return false;
    return true;
}

static bool add_page(struct lookup *lookup, struct txn *txn, const char *name,
                     const struct owner *owner)
{
    bool has_own_files = owner->project.is_hosted && owner->project.merges;

    if (!owner_check_visibility(txn, owner->upstream, name)) {
        if (!has_own_files && txn->err->kind != ERROR_NOT_FOUND)
            return false;
        *txn->err = (struct error){0};
        return true;
    }

    struct needed_page need = {owner->upstream, name, .is_optional = has_own_files};
    if (owner_is_active(need.upstream) && !lookup->op->registry->is_offline)
        PUSH(lookup->op->arena, lookup->listed, need);
    return add_need(lookup, txn, need);
}

/* A name is not worth a large download. */
static bool order_names(struct lookup *lookup, struct fetch_job_orders *orders)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = lookup->op;
    struct upstream_files files;

    if (!op_begin(op, &txn, TXN_READ))
        return false;
    EACH(page, lookup->listed) {
        if (!upstream_file_rows_unnamed(&txn, page->upstream->name, page->project, MAX_UNNAMED,
                                        &files))
            return false;
        EACH(file, files) {
            struct fetch_job_order order;
            struct build *build;
            if (!build_rows_get(&txn, file->id, &build)
                || !reading_order(op, &txn, build, READ_METADATA, WAIT_FOR_FIRST, &order))
                return false;
            if (order.kind != JOB_FILE || (file->size && file->size < MIB))
                PUSH(op->arena, *orders, order);
        }
    }
    return true;
}

/* pip refuses a wheel whose name has a local version that its metadata lacks, as flash-attention's
 * have. One wheel's directory tells a release's true name. What cannot be read stays as it is. */
static bool read_names(struct lookup *lookup)
{
    struct fetch_job_orders orders = {0};
    int64_t deadline = date_milliseconds() + WAIT_FOR_NAMES;

    if (lookup->listed.count && !order_names(lookup, &orders))
        return false;
    if (orders.count)
        note_freshness(lookup->op, time(NULL));
    for (size_t at = 0; at < orders.count && date_milliseconds() < deadline; at += NAMES_AT_ONCE) {
        AUTO_ARENA struct arena scratch = {0};
        struct op op = *lookup->op;
        struct fetch_job_orders some = {orders.items + at, orders.count - at};
        op.arena = &scratch;
        if (some.count > NAMES_AT_ONCE)
            some.count = NAMES_AT_ONCE;
        fetch_job_run_all(op, some, deadline);
    }
    return true;
}

enum step { STEP_LISTS, STEP_PAGES };

static bool find_needs(struct lookup *lookup, struct strings names, enum step step,
                       bool *has_upstreams)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;
    struct owner owner;

    if (!op_begin(lookup->op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    *has_upstreams = all.count;
    EACH_STRING(name, names) {
        if (all.count && !owner_find(&txn, all, name, &owner))
            return false;
        if (all.count && is_looked_up(lookup, &owner.project)
            && !(step == STEP_LISTS ? add_lists(lookup, &txn, all, &owner)
                                    : add_page(lookup, &txn, name, &owner)))
            return false;
    }
    return true;
}

bool lookup_projects(struct op *op, struct strings names, enum lookup_manner manner)
{
    struct lookup lookup = {op, .manner = manner};
    bool has_upstreams;

    EACH_STRING(name, names)
        cache_hold(op, name);
    if (!find_needs(&lookup, names, STEP_LISTS, &has_upstreams))
        return false;
    return !has_upstreams
           || (meet_needs(&lookup) && find_needs(&lookup, names, STEP_PAGES, &has_upstreams)
               && meet_needs(&lookup) && read_names(&lookup));
}

bool lookup_project(struct op *op, const char *name, enum lookup_manner manner)
{
    const char *normal = name_normalize(op->arena, name);

    return lookup_projects(op, (struct strings){&normal, normal != NULL}, manner);
}

bool lookup_file(struct op *op, const char *filename, bool may_ask)
{
    const char *text = text_replace(op->arena, filename, ".whl.metadata", ".whl");
    struct filename name;

    if (!filename_parse_listed(op->arena, text, NULL, &name))
        return true;
    if (may_ask)
        return lookup_project(op, name.project, LOOKUP_FALLBACK);
    cache_hold(op, name.project);
    return true;
}

bool lookup_page(struct op *op, const struct upstream *upstream, const char *project,
                 enum lookup_manner manner)
{
    AUTO_TXN struct txn txn = {0};
    struct lookup lookup = {op, .manner = manner};

    if (!op_begin(op, &txn, TXN_READ)
        || !add_need(&lookup, &txn, (struct needed_page){upstream, .project = project}))
        return false;
    txn_end(&txn);
    return meet_needs(&lookup);
}

bool lookup_has_upstreams(struct op *op, bool *has)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;

    *has = false;
    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    EACH(upstream, all)
        *has |= owner_is_active(upstream) && !op->registry->is_offline;
    return true;
}

static bool read_list(struct op *op, const char *name)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;
    struct strings names;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    txn_end(&txn);
    const struct upstream *upstream = owner_named(all, name);
    if (!owner_lists_all(upstream) || !upstream->is_new || op->registry->is_offline)
        return true;
    if (!lookup_page(op, upstream, "", LOOKUP_SYNC)) {
        op_warn(op, "its list cannot be read: %s%s", op->err->message,
                upstream->projects ? ""
                                   : ". Until it can, any name that is new here may "
                                     "be its own, and gets a 503; --project ends that");
        return true;
    }
    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_projects(&txn, name, &names))
        return false;
    if (!upstream->projects && names.count)
        op_warn(op, "these names now come from it, and from no index: %.1000s",
                strings_join(op->arena, names, ", "));
    return true;
}

bool lookup_add_upstream(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    if (!upstreams_set(op, name, fields, answer))
        return false;
    name = json_text_at(*answer, "name");
    return read_list(op, name) && upstreams_show(op, name, answer) && op_answer(op, *answer);
}
