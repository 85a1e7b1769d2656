/* Has those of upstreams' pages read again that are stale, side by side, and waits as long for each
 * as is worth it. */
#pragma once

#include "registry/upstream/refresh.h"

struct needed_page {
    const struct upstream *upstream;
    const char *project;
    bool is_optional; /* an old page, or hosted files, can stand in */
    bool is_partial;  /* the cache may have dropped rows of the old page */
    struct fetch_job *job;
};

struct needed_pages {
    struct op *op;
    enum lookup_manner manner;
    struct needed_page *items; /* the stale ones */
    size_t count;
    int64_t deadline; /* of a client that waits longer than pip does, or 0 */
};

/* These lower op->fresh_until. The second empties the list. */
MUST_CHECK bool needed_pages_add(struct needed_pages *pages, struct txn *txn,
                                 struct needed_page need);
MUST_CHECK bool needed_pages_refresh(struct needed_pages *pages);
void needed_pages_note_freshness(struct op *op, int64_t until);

/* Both steps for one page. The project is "" for an upstream that lists them all. */
MUST_CHECK bool needed_pages_refresh_one(struct op *op, const struct upstream *upstream,
                                         const char *project, enum lookup_manner manner);
