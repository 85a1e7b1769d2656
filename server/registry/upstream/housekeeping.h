/* What a server does for its upstreams unasked. */
#pragma once

#include "registry/core/registry.h"

/* Start with zeros. */
struct housekeeping {
    bool has_replicas; /* they ask no upstream, so their pages would never be refreshed */
    bool is_idle;      /* there was no upstream at this generation */
    uint64_t generation;
    int64_t next_trim, next_retry;
};

/* For about every second. It waits for no upstream. */
void housekeeping_step(struct housekeeping *housekeeping, struct op *op);
