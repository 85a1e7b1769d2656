/* PE, the format of Windows programs, DLLs and .pyd modules. */

#include "inspect/binary_formats.h"
#include "inspect/library.h"

enum { SIGNATURE_POINTER = 60, SIGNATURE = 'P' | 'E' << 8 };
enum { MAGIC_32 = 0x10B, MAGIC_64 = 0x20B };
enum { FLAG_DLL = 0x2000 };
enum { DIRECTORY_EXPORTS = 0, DIRECTORY_IMPORTS = 1, DIRECTORY_DELAYED_IMPORTS = 13 };
enum { MAX_IMPORT_RECORDS = 2048 };

struct pe {
    struct image *image;
    struct mappings mappings;
    uint64_t directories, directory_count;
    size_t width; /* of an address */
};

static const struct arch_number arches[] = {{0x8664, ARCH_X86_64},
                                            {0x14C, ARCH_X86},
                                            {0xAA64, ARCH_AARCH64},
                                            {0x1C4, ARCH_ARM},
                                            {0, ARCH_OTHER}};

/* 0 for a file that merely starts with "MZ". */
static uint64_t find_header(struct image *image)
{
    if (image->size < SIGNATURE_POINTER + 4)
        return 0;

    uint64_t at = image_number(image, SIGNATURE_POINTER, 4);
    return at <= image->size - 4 && image_number(image, at, 4) == SIGNATURE ? at : 0;
}

static void read_sections(struct pe *pe, uint64_t at, uint64_t count)
{
    for (; count && !pe->image->fault; count--, at += 40)
        image_add_mapping(pe->image, &pe->mappings,
                          (struct mapping){image_number(pe->image, at + 12, 4),
                                           image_number(pe->image, at + 16, 4),
                                           image_number(pe->image, at + 20, 4)});
}

/* The offset of what the address at `at` points to, or 0 if that address is 0. */
static uint64_t follow(const struct pe *pe, uint64_t at)
{
    uint64_t address = image_number(pe->image, at, 4);

    return address ? image_locate(pe->image, &pe->mappings, address) : 0;
}

static uint64_t find_directory(const struct pe *pe, uint64_t index)
{
    return index < pe->directory_count ? follow(pe, pe->directories + 8 * index) : 0;
}

/* In lower case, since Windows ignores case. NULL if the address is 0. */
static const char *follow_name(const struct pe *pe, uint64_t at)
{
    uint64_t offset = follow(pe, at);

    return offset ? text_lower(pe->image->arena, image_name(pe->image, offset, UINT64_MAX)) : NULL;
}

/* Each entry of the table is a number, with its top bit set, or the address of a hint and a name.
 */
static void read_names(const struct pe *pe, uint64_t at, struct binary *binary)
{
    binary->has_imports |= at != 0;
    for (uint64_t entry;
         at && (entry = image_number(pe->image, at, pe->width)) && !(entry >> (8 * pe->width - 1));
         at += pe->width)
        image_add_import(pe->image, binary, image_locate(pe->image, &pe->mappings, entry) + 2,
                         UINT64_MAX);
}

static void read_imports(const struct pe *pe, uint64_t directory, uint64_t record_size,
                         uint64_t name_field, uint64_t table_field, struct binary *binary)
{
    uint64_t start = find_directory(pe, directory);

    for (uint64_t i = 0;
         start && image_demand(pe->image, i < MAX_IMPORT_RECORDS, "its imports have no end"); i++) {
        const char *name = follow_name(pe, start + i * record_size + name_field);
        if (!name)
            break;
        image_add_dependency(pe->image, binary, (struct needed_library){.name = name});
        if (library_is_torchs(name))
            read_names(pe, follow(pe, start + i * record_size + table_field), binary);
    }
}

static void read_exports(const struct pe *pe, uint64_t directory, struct binary *binary)
{
    uint64_t count = image_number(pe->image, directory + 24, 4), names = follow(pe, directory + 32);

    image_demand(pe->image, count <= TORCH_MAX_EXPORTS, "it exports too many symbols");
    for (uint64_t i = 0; names && i < count && !pe->image->fault; i++)
        image_add_export(pe->image, binary, follow(pe, names + 4 * i), UINT64_MAX);
}

void pe_read(struct image *image, struct binary *binary)
{
    uint64_t header = find_header(image), optional = header + 24;
    struct pe pe = {.image = image};

    if (!header)
        return;

    uint64_t magic = image_number(image, optional, 2);
    image_demand(image, magic == MAGIC_32 || magic == MAGIC_64, "its width is unknown");
    pe.width = magic == MAGIC_64 ? 8 : 4;
    pe.directories = optional + (magic == MAGIC_64 ? 112 : 96);
    pe.directory_count = image_number(image, pe.directories - 4, 4);
    read_sections(&pe, optional + image_number(image, header + 20, 2),
                  image_number(image, header + 6, 2));

    binary->system = SYSTEM_WINDOWS;
    binary->arches = image_arch(arches, image_number(image, header + 4, 2));
    binary->is_library = image_number(image, header + 22, 2) & FLAG_DLL;
    uint64_t exports = find_directory(&pe, DIRECTORY_EXPORTS);
    binary->own_name = exports ? follow_name(&pe, exports + 12) : NULL;
    if (exports && image->copy->is_torchs)
        read_exports(&pe, exports, binary);
    read_imports(&pe, DIRECTORY_IMPORTS, 20, 12, 0, binary);
    read_imports(&pe, DIRECTORY_DELAYED_IMPORTS, 32, 4, 16, binary);
}
