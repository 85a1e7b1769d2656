/* Memory that is released all at once. Small allocations are cut from slabs, with gaps between in
 * which AddressSanitizer sees overruns. Failed allocation aborts. An arena serves one thread. */
#pragma once

#include <string.h>

#include "base/macros.h"

struct arena {
    struct arena_block *newest;
    struct arena_duty *duties;
    char *unused; /* the rest of the current slab */
    size_t left, slab_size;
};

#define AUTO_ARENA ON_EXIT(arena_release)

/* Zeroed memory. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));

/* As realloc, for NULL or memory of this arena. Added bytes are not zeroed. */
void *arena_resize(struct arena *arena, void *memory, size_t size) __attribute__((returns_nonnull));

/* Calls `release(object)` when the arena is released, newest first. */
void arena_defer(struct arena *arena, void (*release)(void *), void *object);

/* The bytes that it has taken from the system. */
size_t arena_size(const struct arena *arena);

/* Frees everything. The arena can be used again. */
void arena_release(struct arena *arena);

/* Makes room for element `count` of an array that only this function has grown. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
    __attribute__((returns_nonnull));

#define ARENA_NEW(arena, type) ((type *)arena_alloc((arena), sizeof(type)))
/* The same, from an initializer. */
#define ARENA_MAKE(arena, type, ...)                                                               \
    ((type *)memcpy(ARENA_NEW(arena, type), &(type){__VA_ARGS__}, sizeof(type)))

/* Appends to a struct that has `items` and `count`. This can move the items. */
#define PUSH(arena, list, ...)                                                                     \
    do {                                                                                           \
        __typeof__(*(list).items) pushed = __VA_ARGS__;                                            \
        (list).items =                                                                             \
            arena_grow((arena), (list).items, (list).count, sizeof(__typeof__(pushed)));           \
        (list).items[(list).count++] = pushed;                                                     \
    } while (0)

/* Appends each item of another list. */
#define PUSH_ALL(arena, list, others)                                                              \
    EACH(other_item, others)                                                                       \
    PUSH(arena, list, *other_item)
