/* Keeps what was fetched from upstreams within its size, and out of the way of uploads. */
#pragma once

#include "registry/core/registry.h"

/* The arena owns it. */
struct cache *cache_new(struct arena *arena, uint64_t capacity);

/* These three do nothing in a process without a cache. */
/* It only touches memory. */
void cache_note_use(const struct registry *registry, const char *sha256);
/* Records the uses, and evicts until the cache fits, and the disk has that many bytes to spare.
 * A failure is logged. */
void cache_trim(const struct op *op, uint64_t wanted);
/* The same, but only if the disk lacks them. */
void cache_give_way(const struct op *op, uint64_t wanted);

/* Fails unless the disk has them beyond what it keeps free, even after eviction. */
MUST_CHECK bool cache_find_room(const struct op *op, uint64_t wanted);
MUST_CHECK bool cache_measure(struct op *op, uint64_t *bytes);
