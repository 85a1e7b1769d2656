/* Values by text, for what is worked out once and asked for often. Start one as
 * `struct map map = {.arena = arena}`. */
#pragma once

#include "base/arena.h"

struct map {
    struct arena *arena;
    struct map_entry *entries;
};

/* NULL if there is none. */
void *map_find(const struct map *map, const char *key);

/* For a key that is new: `size` zeroed bytes, which never move. The key is copied. */
void *map_add(struct map *map, const char *key, size_t size) __attribute__((returns_nonnull));

/* Finds or adds. */
void *map_at(struct map *map, const char *key, size_t size) __attribute__((returns_nonnull));
