#include "base/map.h"

#include <stdalign.h>

#include "base/text.h"

#define uthash_malloc(size) arena_alloc(map->arena, size)
#define uthash_free(memory, size)
#include <uthash.h>

struct map_entry {
    UT_hash_handle hh;
    alignas(max_align_t) char value[];
};

/* NOLINTBEGIN(readability-function-size,clang-analyzer-*): uthash's macros. */
void *map_find(const struct map *map, const char *key)
{
    struct map_entry *entry;

    HASH_FIND_STR(map->entries, key, entry);
    return entry ? entry->value : NULL;
}

void *map_add(struct map *map, const char *key, size_t size)
{
    struct map_entry *entry = arena_alloc(map->arena, sizeof *entry + size);
    const char *kept = text_copy(map->arena, key);

    HASH_ADD_KEYPTR(hh, map->entries, kept, strlen(kept), entry);
    return entry->value;
}
/* NOLINTEND(readability-function-size,clang-analyzer-*) */

void *map_at(struct map *map, const char *key, size_t size)
{
    void *value = map_find(map, key);

    return value ? value : map_add(map, key, size);
}
