#include "pkg/platform.h"

/* The first word of each is its own name. */
static const struct {
    const char *words;
    unsigned arches;
} arch_names[] = {
    {"x86_64 x86-64 amd64 x64", ARCH_X86_64},
    {"x86 i386 i686", ARCH_X86},
    {"aarch64 arm64", ARCH_AARCH64},
    {"armv7l armv6l armv8l arm", ARCH_ARM},
    {"ppc64le", ARCH_PPC64LE},
    {"ppc64", ARCH_PPC64},
    {"ppc", ARCH_PPC},
    {"s390x", ARCH_S390X},
    {"riscv64", ARCH_RISCV64},
    {"loongarch64", ARCH_LOONGARCH64},
    {"intel", ARCH_X86_64 | ARCH_X86},
    {"universal2", ARCH_X86_64 | ARCH_AARCH64},
    {"fat", ARCH_X86 | ARCH_PPC},
    {"fat3 fat32", ARCH_X86_64 | ARCH_X86 | ARCH_PPC},
    {"fat64", ARCH_X86_64 | ARCH_PPC64},
    {"universal", ARCH_X86_64 | ARCH_X86 | ARCH_PPC | ARCH_PPC64},
};

unsigned platform_arches_named(const char *name)
{
    EACH_OF(entry, arch_names)
        if (text_is_one_of(name, entry->words))
            return entry->arches;
    return 0;
}

const char *platform_arch_names(struct arena *arena, unsigned arches)
{
    struct strings names = {0};

    EACH_OF(entry, arch_names)
        if (__builtin_popcount(entry->arches) == 1 && (entry->arches & arches))
            PUSH(arena, names, text_slice(arena, entry->words, strcspn(entry->words, " ")));
    return names.count ? strings_join(arena, names, ", ") : "another architecture";
}

enum system platform_system_named(const char *name)
{
    if (text_equal(name, "linux"))
        return SYSTEM_LINUX;
    if (text_is_one_of(name, "macos macosx mac osx darwin"))
        return SYSTEM_MACOS;
    return text_is_one_of(name, "windows win") ? SYSTEM_WINDOWS : SYSTEM_OTHER;
}

const char *platform_system_name(enum system system)
{
    static const char *const names[] = {"any", "linux", "macos", "windows", "other"};

    return names[system];
}

/* Reads "2_17_" and returns what follows, or NULL. */
static const char *take_floor(const char *text, struct dotted *floor)
{
    *floor = (struct dotted){.count = 2};
    for (int i = 0; i < 2; i++) {
        struct dotted number = dotted_prefix(text, &text);
        if (number.count != 1 || *text++ != '_')
            return NULL;
        floor->part[i] = number.part[0];
    }
    return text;
}

struct platform platform_parse(const char *tag)
{
    static const struct {
        const char *prefix;
        bool floor_follows;
        struct platform platform;
    } forms[] = {
        {"linux_", false, {.system = SYSTEM_LINUX}},
        {"manylinux1_", false, {.system = SYSTEM_LINUX, .floor = {2, {2, 5}}}},
        {"manylinux2010_", false, {.system = SYSTEM_LINUX, .floor = {2, {2, 12}}}},
        {"manylinux2014_", false, {.system = SYSTEM_LINUX, .floor = {2, {2, 17}}}},
        {"manylinux_", true, {.system = SYSTEM_LINUX}},
        {"musllinux_", true, {.system = SYSTEM_LINUX, .musl = true}},
        {"macosx_", true, {.system = SYSTEM_MACOS}},
        {"win_", false, {.system = SYSTEM_WINDOWS}},
    };

    if (text_equal(tag, "any"))
        return (struct platform){.system = SYSTEM_ANY, .arches = ARCH_ALL};
    if (text_equal(tag, "win32"))
        return (struct platform){.system = SYSTEM_WINDOWS, .arches = ARCH_X86};
    EACH_OF(form, forms) {
        struct platform platform = form->platform;
        const char *arch = text_after(tag, form->prefix);
        if (arch && form->floor_follows)
            arch = take_floor(arch, &platform.floor);
        if (arch) {
            unsigned arches = platform_arches_named(arch);
            platform.arches = arches ? arches : ARCH_OTHER;
            return platform;
        }
    }
    return (struct platform){.system = SYSTEM_OTHER, .arches = ARCH_OTHER};
}

bool platform_admits(struct platform machine, struct platform wheel)
{
    if (wheel.system == SYSTEM_ANY)
        return true;
    if (machine.system != wheel.system || (machine.arches & ~wheel.arches))
        return false;
    /* A plain linux tag, on either side, says nothing of the C library. */
    if (!machine.floor.count || !wheel.floor.count)
        return true;
    return machine.musl == wheel.musl && dotted_compare(machine.floor, wheel.floor) >= 0;
}

uint64_t platform_tags_reach(struct strings tags)
{
    enum { ARCH_BITS = 16 };
    uint64_t reach = 0;

    EACH_STRING(tag, tags) {
        struct platform platform = platform_parse(tag);
        reach |= platform.system == SYSTEM_ANY
                     ? UINT64_MAX
                     : (uint64_t)platform.arches << (ARCH_BITS * (platform.system - SYSTEM_LINUX));
    }
    return reach;
}

bool platform_tags_overlap(struct strings left, struct strings right)
{
    return (platform_tags_reach(left) & platform_tags_reach(right)) != 0;
}

struct dotted platform_tags_floor(struct strings tags, enum system system)
{
    struct dotted lowest = {0};

    EACH_STRING(tag, tags) {
        struct platform platform = platform_parse(tag);
        if (platform.system == system && !platform.musl && platform.floor.count
            && (!lowest.count || dotted_compare(platform.floor, lowest) < 0))
            lowest = platform.floor;
    }
    return lowest;
}

enum system platform_tags_system(struct strings tags)
{
    return tags.count ? platform_parse(tags.items[0]).system : SYSTEM_ANY;
}
