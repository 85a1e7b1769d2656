/* Mach-O, thin and universal, in both widths and byte orders. */
#include "inspect/binary_formats.h"

#define MAGIC_32 0xFEEDFACE
#define MAGIC_64 0xFEEDFACF
#define MAGIC_UNIVERSAL_64 0xCAFEBABF

#define COMMAND_SEGMENT_32 0x1
#define COMMAND_NEEDED 0xC
#define COMMAND_OWN_NAME 0xD
#define COMMAND_SEGMENT_64 0x19
#define COMMAND_LAZILY_NEEDED 0x20
#define COMMAND_MINIMUM_MACOS 0x24
#define COMMAND_BUILD_VERSION 0x32
#define COMMAND_WEAKLY_NEEDED 0x80000018
#define COMMAND_REEXPORTED 0x8000001F
#define COMMAND_UPWARD_NEEDED 0x80000023

enum { TYPE_PROGRAM = 2, TYPE_LIBRARY = 6, TYPE_MODULE = 8 };
enum { PLATFORM_MACOS = 1 };
enum { MAX_COMMANDS = 2048 };

/* Java classes share the universal magic, and have their version, 45 or more, as the count. */
enum { MAX_SLICES = 30 };

static uint64_t word(struct image *image, uint64_t offset)
{
    return image_number(image, offset, 4);
}

enum { X86 = 7, ARM = 12, PPC = 18, WIDE = 1 << 24 };

static const struct arch_number arches[] = {
    {X86, ARCH_X86}, {X86 | WIDE, ARCH_X86_64}, {ARM, ARCH_ARM}, {ARM | WIDE, ARCH_AARCH64},
    {PPC, ARCH_PPC}, {PPC | WIDE, ARCH_PPC64},  {0, ARCH_OTHER}};

static struct dotted version_at(struct image *image, uint64_t offset)
{
    uint64_t packed = word(image, offset);
    struct dotted version = {3,
                             {(int)(packed >> 16), (int)(packed >> 8 & 255), (int)(packed & 255)}};

    return dotted_cut(version, !packed ? 0 : version.part[2] ? 3 : 2);
}

static void read_command(struct image *image, uint64_t at, uint64_t end, struct binary *binary,
                         struct dotted *floor)
{
    switch (word(image, at)) {
    case COMMAND_SEGMENT_32:
        image_holds(image, word(image, at + 32), word(image, at + 36));
        break;
    case COMMAND_SEGMENT_64:
        image_holds(image, image_number(image, at + 40, 8), image_number(image, at + 48, 8));
        break;
    case COMMAND_NEEDED:
    case COMMAND_LAZILY_NEEDED:
    case COMMAND_WEAKLY_NEEDED:
    case COMMAND_REEXPORTED:
    case COMMAND_UPWARD_NEEDED:
        image_add_dependency(
            image, binary,
            (struct needed_library){image_name(image, at + word(image, at + 8), end),
                                    version_at(image, at + 16)});
        break;
    case COMMAND_OWN_NAME:
        binary->own_name = image_name(image, at + word(image, at + 8), end);
        break;
    case COMMAND_MINIMUM_MACOS:
        *floor = version_at(image, at + 8);
        break;
    case COMMAND_BUILD_VERSION:
        if (word(image, at + 8) == PLATFORM_MACOS)
            *floor = version_at(image, at + 12);
        break;
    default:
        break;
    }
}

/* 0 for what is not Mach-O, such as a static archive in a universal file. */
static uint64_t header_size(struct image *image)
{
    image->big_endian = image_number(image, 0, 1) == MAGIC_32 >> 24;

    uint64_t magic = word(image, 0);
    return magic == MAGIC_64 ? 32 : magic == MAGIC_32 ? 28 : 0;
}

void macho_read(struct image *image, struct binary *binary)
{
    uint64_t at = header_size(image), type = at ? word(image, 12) : 0;

    if (type != TYPE_PROGRAM && type != TYPE_LIBRARY && type != TYPE_MODULE)
        return;

    uint64_t count = word(image, 16), end = at + word(image, 20);
    struct binary_floor floor = {.arch = image_arch(arches, word(image, 4))};
    image_holds(image, 0, end);
    image_demand(image, count <= MAX_COMMANDS, "it has too many load commands");
    for (; count && !image->fault; count--) {
        uint64_t size = word(image, at + 4);
        if (image_demand(image, size >= 8 && size <= end - at, "a load command has a wrong size"))
            read_command(image, at, at + size, binary, &floor.version);
        at += size;
    }
    binary->system = SYSTEM_MACOS;
    binary->arches |= floor.arch;
    binary->is_library = type != TYPE_PROGRAM;
    if (floor.version.count)
        PUSH(image->arena, binary->floors, floor);
}

void macho_read_universal(struct image *image, struct binary *binary)
{
    image->big_endian = true;

    bool wide = word(image, 0) == MAGIC_UNIVERSAL_64;
    size_t width = wide ? 8 : 4, record_size = wide ? 32 : 20;
    uint64_t count = word(image, 4);
    for (uint64_t i = 0; i < count && count <= MAX_SLICES; i++) {
        uint64_t at = 8 + i * record_size + 8;
        struct image slice = {.arena = image->arena,
                              .copy = image->copy,
                              .start = image_number(image, at, width),
                              .size = image_number(image, at + width, width)};
        if (!image_holds(image, slice.start, slice.size))
            return;
        macho_read(&slice, binary);
        image->fault = slice.fault;
    }
}
