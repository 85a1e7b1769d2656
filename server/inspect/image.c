#include <unistd.h>

#include "base/file.h"
#include "base/utf8.h"
#include "inspect/binary_formats.h"
#include "inspect/torch_symbols.h"

enum { MAX_NAME_SIZE = 1024, MAX_NEEDS = 1024, MAX_SYMBOL_SIZE = 1000, MAX_IMPORTS = 50000 };

bool image_demand(struct image *image, bool condition, const char *fault)
{
    if (!condition && !image->fault)
        image->fault = fault;
    return !image->fault;
}

bool image_holds(struct image *image, uint64_t offset, uint64_t size)
{
    return image_demand(image, !size || (offset <= image->size && size <= image->size - offset),
                        "it points past its own end");
}

static bool is_copied(struct binary_copy *copy, uint64_t start, uint64_t end)
{
    EACH(extent, *copy)
        if (extent->start <= start && start < extent->end)
            start = extent->end;
    copy->was_lacking = start < end;
    copy->lacked = start;
    return !copy->was_lacking;
}

static bool read_through_window(struct image *image, uint64_t start, void *bytes, size_t size)
{
    struct extent *window = &image->window;

    if (start < window->start || start + size > window->end) {
        ssize_t got =
            pread(image->copy->fd, image->window_bytes, sizeof image->window_bytes, (off_t)start);
        *window = (struct extent){start, start + (uint64_t)(got < 0 ? 0 : got)};
    }
    if (start + size > window->end)
        return false;
    memcpy(bytes, image->window_bytes + (start - window->start), size);
    return true;
}

static bool read_bytes(struct image *image, uint64_t offset, void *bytes, size_t size)
{
    uint64_t start = image->start + offset;

    if (!image_holds(image, offset, size))
        return false;
    if (image->copy->mapped) {
        memcpy(bytes, image->copy->mapped + start, size);
        return true;
    }

    bool is_read = is_copied(image->copy, start, start + size);
    if (is_read && size <= sizeof(uint64_t))
        is_read = read_through_window(image, start, bytes, size);
    else if (is_read)
        is_read = file_read_at(image->copy->fd, start, bytes, size);
    return image_demand(image, is_read, "it cannot be read");
}

uint64_t image_number(struct image *image, uint64_t offset, size_t width)
{
    unsigned char bytes[sizeof(uint64_t)] = {0};
    uint64_t number = 0;

    if (!read_bytes(image, offset, bytes, width))
        return 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[image->big_endian ? i : width - 1 - i];
    return number;
}

char *image_name(struct image *image, uint64_t offset, uint64_t end)
{
    char name[MAX_NAME_SIZE + 1] = "";

    end = end < image->size ? end : image->size;
    size_t size = end > offset && end - offset < MAX_NAME_SIZE ? end - offset : MAX_NAME_SIZE;
    if (!image_demand(image, offset < end, "a name lies outside its table")
        || !read_bytes(image, offset, name, size)
        || !image_demand(image, strlen(name) < size, "a name has no end"))
        name[0] = '\0';
    utf8_make_printable(name);
    for (char *comma = name; (comma = strchr(comma, ','));)
        *comma = '?';
    return text_copy(image->arena, name);
}

bool image_name_start(struct image *image, uint64_t offset, uint64_t end, char *name, size_t size)
{
    end = end < image->size ? end : image->size;
    return image_demand(image, offset < end, "a name lies outside its table")
           && read_bytes(image, offset, name, end - offset < size ? end - offset : size);
}

void image_add_import(struct image *image, struct binary *binary, uint64_t offset, uint64_t end)
{
    char name[MAX_SYMBOL_SIZE + 1] = "";

    if (image_demand(image, binary->imports.count < MAX_IMPORTS, "it imports too many symbols")
        && image_name_start(image, offset, end, name, MAX_SYMBOL_SIZE))
        PUSH(image->arena, binary->imports, text_copy(image->arena, name));
}

void image_add_export(struct image *image, struct binary *binary, uint64_t offset, uint64_t end)
{
    char name[MAX_SYMBOL_SIZE + 1] = "";

    if (image_name_start(image, offset, end, name, MAX_SYMBOL_SIZE) && torch_symbol_is_torchs(name)
        && image_demand(image, binary->exports.count < TORCH_MAX_EXPORTS,
                        "it exports too many symbols"))
        PUSH(image->arena, binary->exports, symbol_hash(name));
}

void image_add_dependency(struct image *image, struct binary *binary, struct needed_library need)
{
    EACH(known, binary->needs)
        if (text_equal(known->name, need.name))
            return;
    if (image_demand(image, *text_base_name(need.name), "a needed library has no name")
        && image_demand(image, binary->needs.count < MAX_NEEDS, "it needs too many libraries"))
        PUSH(image->arena, binary->needs, need);
}

void image_add_mapping(struct image *image, struct mappings *mappings, struct mapping mapping)
{
    if (image_holds(image, mapping.offset, mapping.size)
        && image_demand(image, mappings->count < COUNT_OF(mappings->items),
                        "it has too many parts"))
        mappings->items[mappings->count++] = mapping;
}

uint64_t image_locate(struct image *image, const struct mappings *mappings, uint64_t address)
{
    EACH(mapping, *mappings)
        if (address >= mapping->address && address - mapping->address < mapping->size)
            return mapping->offset + (address - mapping->address);
    image_demand(image, false, "an address lies in no part of it");
    return 0;
}

enum arch image_arch(const struct arch_number *table, uint64_t number)
{
    while (table->arch != ARCH_OTHER && table->number != number)
        table++;
    return table->arch;
}
