#include "base/arena.h"

#include <malloc.h>
#include <stdalign.h>
#include <string.h>

#include "base/log.h"

/* Weak, so that they are NULL in a program without AddressSanitizer. */
void __asan_poison_memory_region(const volatile void *start, size_t size) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *start, size_t size) __attribute__((weak));

enum { LARGEST_PIECE = 512, FIRST_SLAB = 1000, LARGEST_SLAB = 32 * KIB };

/* Stands just before all memory that is handed out. */
struct header {
    alignas(max_align_t) size_t gap; /* never touched, so that an overrun into it is seen */
    size_t size;                     /* of a piece of a slab; SIZE_MAX in a block */
};

/* One malloc: a large allocation, or a slab that small ones are cut from. */
struct arena_block {
    struct arena_block *older, *newer;
    struct header header;
    char payload[];
};

struct arena_duty {
    struct arena_duty *older;
    void (*release)(void *);
    void *object;
};

static void forbid(const void *start, size_t size)
{
    if (__asan_poison_memory_region)
        __asan_poison_memory_region(start, size);
}

static void permit(const void *start, size_t size)
{
    if (__asan_unpoison_memory_region)
        __asan_unpoison_memory_region(start, size);
}

static void *resize_block(struct arena *arena, char *memory, size_t size)
{
    void *old = memory ? memory - offsetof(struct arena_block, payload) : NULL;
    struct arena_block *block = size < SIZE_MAX / 2 ? realloc(old, sizeof *block + size) : NULL;

    if (!block)
        log_fatal("out of memory, asking for %zu bytes", size);
    if (!memory)
        *block = (struct arena_block){.older = arena->newest, .header.size = SIZE_MAX};
    if (block->older)
        block->older->newer = block;
    if (block->newer)
        block->newer->older = block;
    else
        arena->newest = block;
    return block->payload;
}

static void *cut_piece(struct arena *arena, size_t size)
{
    size_t unit = sizeof(struct header), needed = unit + (size + unit - 1) / unit * unit;

    if (!arena->unused || arena->left < needed) {
        arena->slab_size += arena->slab_size < LARGEST_SLAB ? arena->slab_size + FIRST_SLAB : 0;
        arena->left = arena->slab_size;
        arena->unused = resize_block(arena, NULL, arena->left);
        forbid(arena->unused, arena->left);
    }

    struct header *header = (struct header *)arena->unused;
    arena->unused += needed;
    arena->left -= needed;
    permit(&header->size, sizeof header->size + size);
    header->size = size;
    return header + 1;
}

void *arena_resize(struct arena *arena, void *memory, size_t size)
{
    size_t old_size = memory ? ((struct header *)memory)[-1].size : 0;

    if (old_size == SIZE_MAX)
        return resize_block(arena, memory, size);

    void *moved = size <= LARGEST_PIECE ? cut_piece(arena, size) : resize_block(arena, NULL, size);
    if (memory) {
        memcpy(moved, memory, old_size < size ? old_size : size);
        forbid(memory, old_size);
    }
    return moved;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    return memset(arena_resize(arena, NULL, size), 0, size);
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    enum { FIRST_CAPACITY = 4 };

    if (count == 0 || !items)
        return arena_resize(arena, items, FIRST_CAPACITY * item_size);
    /* The capacity doubles, so the array is full just when the count is a power of two. */
    bool full = count >= FIRST_CAPACITY && (count & (count - 1)) == 0;
    return full ? arena_resize(arena, items, 2 * count * item_size) : items;
}

void arena_defer(struct arena *arena, void (*release)(void *), void *object)
{
    struct arena_duty *duty = ARENA_MAKE(arena, struct arena_duty, arena->duties, release, object);

    arena->duties = duty;
}

void arena_release(struct arena *arena)
{
    while (arena->duties) {
        struct arena_duty *duty = arena->duties;
        arena->duties = duty->older;
        duty->release(duty->object);
    }

    struct arena_block *block = arena->newest;
    *arena = (struct arena){0};
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

size_t arena_size(const struct arena *arena)
{
    size_t size = 0;

    for (struct arena_block *block = arena->newest; block; block = block->older)
        size += malloc_usable_size(block);
    return size;
}
