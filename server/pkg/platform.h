/* Platform tags (PEP 425, 600, 656). */
#pragma once

#include "base/text.h"
#include "pkg/dotted.h"

enum system { SYSTEM_ANY, SYSTEM_LINUX, SYSTEM_MACOS, SYSTEM_WINDOWS, SYSTEM_OTHER };

/* Bits of a set. */
enum arch {
    ARCH_X86_64 = 1 << 0,
    ARCH_X86 = 1 << 1,
    ARCH_AARCH64 = 1 << 2,
    ARCH_ARM = 1 << 3,
    ARCH_PPC64LE = 1 << 4,
    ARCH_PPC64 = 1 << 5,
    ARCH_PPC = 1 << 6,
    ARCH_S390X = 1 << 7,
    ARCH_RISCV64 = 1 << 8,
    ARCH_LOONGARCH64 = 1 << 9,
    ARCH_OTHER = 1 << 10,
    ARCH_ALL = (1 << 11) - 1,
};

struct platform {
    enum system system;
    unsigned arches;
    bool musl;
    struct dotted floor; /* of glibc, musl or macOS, if the tag has one */
};

/* The tag must be lower case. One that is not known is SYSTEM_OTHER. */
struct platform platform_parse(const char *tag);

/* By a usual name; SYSTEM_OTHER, or no arches, if it is none. */
enum system platform_system_named(const char *name);
unsigned platform_arches_named(const char *name);

const char *platform_system_name(enum system system);
const char *platform_arch_names(struct arena *arena, unsigned arches);

/* Does a machine that has `machine` as its best tag install a wheel for `wheel`? */
bool platform_admits(struct platform machine, struct platform wheel);

/* Is there a system and architecture that both lists of tags are for? */
bool platform_tags_overlap(struct strings left, struct strings right);

/* A bit for each pair of system and architecture. Tags overlap just where these do. */
uint64_t platform_tags_reach(struct strings tags);

/* The lowest glibc or macOS that any of the tags for that system asks for. */
struct dotted platform_tags_floor(struct strings tags, enum system system);

/* The system of the first tag; SYSTEM_ANY without tags. */
enum system platform_tags_system(struct strings tags);
