#include "formats/loader_cache.h"

#include <endian.h>

#define OLD_MAGIC "ld.so-1.7.0"
#define MAGIC "glibc-ld.so.cache1.1"

enum { OLD_HEADER_SIZE = 16, OLD_ENTRY_SIZE = 12, HEADER_SIZE = 48, ENTRY_SIZE = 24 };
enum { MAX_ENTRIES = 100000, MAX_TEXT_SIZE = 4096 };

static uint64_t number_at(const char *bytes)
{
    uint32_t number;

    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

/* NULL unless a text ends within the bytes. */
static const char *text_at(const char *bytes, size_t size, uint64_t offset)
{
    if (offset >= size)
        return NULL;
    size -= offset;
    return memchr(bytes + offset, '\0', size < MAX_TEXT_SIZE ? size : MAX_TEXT_SIZE)
               ? bytes + offset
               : NULL;
}

struct pairs loader_cache_read(struct arena *arena, const char *bytes, size_t size)
{
    struct pairs libraries = {0};

    /* Up to glibc 2.31 an older table comes first. */
    if (size >= OLD_HEADER_SIZE && memcmp(bytes, OLD_MAGIC, strlen(OLD_MAGIC)) == 0) {
        uint64_t end = OLD_HEADER_SIZE + number_at(bytes + sizeof OLD_MAGIC) * OLD_ENTRY_SIZE;
        end += -end % 8;
        if (end > size)
            return libraries;
        bytes += end;
        size -= end;
    }
    if (size < HEADER_SIZE || memcmp(bytes, MAGIC, strlen(MAGIC)) != 0)
        return libraries;

    uint64_t count = number_at(bytes + strlen(MAGIC));
    if (count > MAX_ENTRIES || count > (size - HEADER_SIZE) / ENTRY_SIZE)
        return libraries;
    for (const char *entry = bytes + HEADER_SIZE; count--; entry += ENTRY_SIZE) {
        const char *name = text_at(bytes, size, number_at(entry + 4)),
                   *path = text_at(bytes, size, number_at(entry + 8));
        if (name && path)
            pairs_add(arena, &libraries, name, path);
    }
    return libraries;
}
