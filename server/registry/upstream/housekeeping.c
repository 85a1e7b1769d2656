#include "registry/upstream/housekeeping.h"

#include <time.h>

#include "registry/core/owner.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/refresh.h"

/* In seconds. */
enum { TRIM_EVERY = 60, RETRY_EVERY = 60, STALE_FOR = 3600 };

/* A list of all projects can take minutes to read, so it is not left to the first visitor. */
static bool find_due(const struct housekeeping *housekeeping, struct txn *txn,
                     const struct upstream *upstream, const char **project)
{
    struct upstream_page pages[UPSTREAM_MAX_URLS];

    *project = NULL;
    if (!owner_lists_all(upstream))
        return !housekeeping->has_replicas
               || upstream_rows_stalest(txn, upstream->name, time(NULL) - STALE_FOR, project);
    if (!upstream_rows_pages(txn, upstream->name, "", pages))
        return false;
    *project = pages[0].fresh_until < time(NULL) - STALE_FOR ? "" : NULL;
    return true;
}

static bool refresh_due(struct housekeeping *housekeeping, struct op *op)
{
    AUTO_TXN struct txn txn = {0};
    bool may_retry = time(NULL) >= housekeeping->next_retry;
    struct upstreams all;
    const char *project;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    housekeeping->is_idle = !all.count;
    housekeeping->next_retry = may_retry ? time(NULL) + RETRY_EVERY : housekeeping->next_retry;
    EACH(upstream, all)
        if (owner_is_active(upstream) && (may_retry || !upstream->failure)
            && find_due(housekeeping, &txn, upstream, &project) && project)
            fetch_job_send(op, refresh_order(op->arena, upstream, project, LOOKUP_USUAL));
    return true;
}

void housekeeping_step(struct housekeeping *housekeeping, struct op *op)
{
    uint64_t generation = catalog_generation(op->registry->catalog);

    if (!op->registry->cache || (housekeeping->is_idle && generation == housekeeping->generation))
        return;
    housekeeping->generation = generation;
    if (refresh_due(housekeeping, op) && !housekeeping->is_idle
        && time(NULL) >= housekeeping->next_trim) {
        housekeeping->next_trim = time(NULL) + TRIM_EVERY;
        cache_trim(op);
    }
}
