#include "registry/upstream/needed_pages.h"

#include <time.h>

#include "base/date.h"
#include "registry/core/owner.h"

/* In milliseconds. pip gives up after 15 seconds. */
enum {
    WAIT_FOR_FIRST = 12000,
    WAIT_FOR_FRESHER = 3000,
    WAIT_WHILE_FAILING = 300,
    WAIT_IN_SYNC = 3600000
};

void needed_pages_note_freshness(struct op *op, int64_t until)
{
    op->fresh_until = op->fresh_until && op->fresh_until < until ? op->fresh_until : until;
}

/* `until` is 0 if the page was never read, and 1 if it must be read anew. */
static bool read_freshness(struct txn *txn, const struct needed_page *need, int64_t *until)
{
    struct upstream_page known[UPSTREAM_MAX_URLS];

    if (!upstream_rows_pages(txn, need->upstream->name,
                             refresh_subject(need->upstream, need->project), known))
        return false;
    *until = INT64_MAX;
    for (size_t place = 0; place < need->upstream->urls.count; place++) {
        int64_t own = !known[place].is_known     ? 0
                      : known[place].fresh_until ? known[place].fresh_until
                                                 : 1;
        *until = own < *until ? own : *until;
    }
    return true;
}

bool needed_pages_add(struct needed_pages *pages, struct txn *txn, struct needed_page need)
{
    struct op *op = pages->op;
    int64_t until;

    if (!owner_is_active(need.upstream) || op->registry->is_offline)
        return true;
    if (!read_freshness(txn, &need, &until))
        return false;
    if (op->registry->is_replica)
        return until || need.is_optional || fetch_job_check_writer(op);
    bool is_forced = pages->manner >= LOOKUP_ANEW;
    need.is_optional = (need.is_optional || until) && !is_forced;
    need.is_partial = until == 1;
    if (until > time(NULL) && !is_forced)
        needed_pages_note_freshness(op, until);
    else
        PUSH(op->arena, *pages, need);
    return true;
}

static int64_t patience_for(const struct needed_pages *pages, const struct needed_page *need)
{
    if (!need->is_optional)
        return pages->manner == LOOKUP_SYNC ? WAIT_IN_SYNC : WAIT_FOR_FIRST;
    if (need->upstream->failure)
        return WAIT_WHILE_FAILING;
    return need->is_partial ? WAIT_FOR_FIRST : WAIT_FOR_FRESHER;
}

static int64_t deadline_for(const struct needed_pages *pages, const struct needed_page *need,
                            int64_t start)
{
    int64_t usual = start + patience_for(pages, need);

    return need->is_optional || usual > pages->deadline ? usual : pages->deadline;
}

static bool shrug_off(struct op *op, const struct needed_page *need)
{
    needed_pages_note_freshness(op, time(NULL));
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
    needed_pages_note_freshness(op, until ? until : time(NULL));
    return true;
}

bool needed_pages_refresh(struct needed_pages *pages)
{
    struct op *op = pages->op;
    int64_t start = date_milliseconds();

    EACH(need, *pages) {
        struct fetch_job_order order =
            refresh_order(op->arena, need->upstream, need->project, pages->manner);
        if (!fetch_job_join(op, order, deadline_for(pages, need, start), &need->job)
            && !shrug_off(op, need))
            return false;
    }
    EACH(need, *pages)
        if (need->job
            && !(fetch_job_await(op, need->job, deadline_for(pages, need, start))
                     ? note_new_freshness(op, need)
                     : shrug_off(op, need)))
            return false;
    pages->count = 0;
    return true;
}

bool needed_pages_refresh_one(struct op *op, const struct upstream *upstream, const char *project,
                              enum lookup_manner manner)
{
    AUTO_TXN struct txn txn = {0};
    struct needed_pages pages = {op, .manner = manner};

    if (!op_begin(op, &txn, TXN_READ)
        || !needed_pages_add(&pages, &txn, (struct needed_page){upstream, .project = project}))
        return false;
    txn_end(&txn);
    return needed_pages_refresh(&pages);
}
