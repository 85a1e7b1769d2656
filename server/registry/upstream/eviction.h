/* Chooses what the cache gives up, and in which order. */
#pragma once

#include "registry/core/registry.h"

/* Rows up to this size are neither counted nor evicted, so that the smallest cache still works. */
#define EVICTION_FREE_ROWS (2 * MIB)

static inline uint64_t eviction_counted_rows(uint64_t bytes)
{
    return bytes > EVICTION_FREE_ROWS ? bytes - EVICTION_FREE_ROWS : 0;
}

struct disk_room {
    uint64_t free;
    uint64_t kept; /* of that, for the catalog and small uploads */
};

struct disk_room eviction_disk_room(const struct registry *registry);

struct eviction {
    struct op *op;
    uint64_t capacity;
    uint64_t arriving; /* files that will count */
    uint64_t wanted;   /* on the disk, beyond what is kept free */
    uint64_t least;    /* nothing goes unless that much can then be free */
    /* False if the project's list is in use. It is called with NULL when the list has gone. */
    bool (*mark_dropping)(struct cache *cache, const char *project);
};

MUST_CHECK bool eviction_run(const struct eviction *eviction);
