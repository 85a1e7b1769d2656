#include "inspect/binary.h"

#include "base/file.h"
#include "inspect/binary_formats.h"

static const struct format {
    const char *magic, *title;
    void (*read)(struct image *image, struct binary *binary);
} formats[] = {
    {"\177ELF", "ELF", elf_read},
    {"\xCF\xFA\xED\xFE", "Mach-O", macho_read},
    {"\xCE\xFA\xED\xFE", "Mach-O", macho_read},
    {"\xFE\xED\xFA\xCF", "Mach-O", macho_read},
    {"\xFE\xED\xFA\xCE", "Mach-O", macho_read},
    {"\xCA\xFE\xBA\xBE", "universal Mach-O", macho_read_universal},
    {"\xCA\xFE\xBA\xBF", "universal Mach-O", macho_read_universal},
    {"MZ", "PE", pe_read},
};

static const struct format *format_of(const unsigned char *magic)
{
    EACH_OF(format, formats)
        if (memcmp(magic, format->magic, strlen(format->magic)) == 0)
            return format;
    return NULL;
}

static const struct format *format_of_copy(const struct binary_copy *copy)
{
    unsigned char magic[BINARY_MAGIC_SIZE];

    if (copy->size < sizeof magic)
        return NULL;
    if (copy->mapped)
        return format_of(copy->mapped);
    return file_read_at(copy->fd, 0, magic, sizeof magic) ? format_of(magic) : NULL;
}

bool binary_has_magic(const unsigned char *bytes, size_t size)
{
    return size >= BINARY_MAGIC_SIZE && format_of(bytes);
}

bool binary_read(struct arena *arena, struct binary_copy *copy, struct binary *binary,
                 struct error *err)
{
    struct image image = {.arena = arena, .copy = copy, .size = copy->size};
    const struct format *format = format_of_copy(copy);

    *binary = (struct binary){0};
    copy->was_lacking = false;
    if (!format)
        return true;
    format->read(&image, binary);
    if (!image.fault)
        return true;
    *binary = (struct binary){0};
    return FAIL(err, ERROR_INVALID, "is a malformed %s file: %s", format->title, image.fault);
}
