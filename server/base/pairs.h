/* Ordered key-value lists: query parameters, form fields, headers. Keys may repeat. */
#pragma once

#include "base/arena.h"

struct pair {
    const char *key, *value;
};

struct pairs LIST_OF(struct pair);

/* Key and value are borrowed. */
void pairs_add(struct arena *arena, struct pairs *pairs, const char *key, const char *value);

/* The first value under the key, or NULL. */
const char *pairs_get(struct pairs pairs, const char *key);

/* A copy without the keys in a space-separated list. */
struct pairs pairs_without(struct arena *arena, struct pairs pairs, const char *keys);
