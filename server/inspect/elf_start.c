/* The symbols are the first run of plausible entries after an empty one whose names fit the next
 * run of strings. patchelf moves these tables to the end, and writes X or Z over the old ones. */
#include "inspect/elf_start.h"

#include <ctype.h>
#include <elf.h>

#include "inspect/library.h"
#include "inspect/payload.h"

enum { MAX_TRIALS = 16, MAX_IMPORTS = 50000, MAX_NEEDS = 64, LONGEST_LIBRARY_NAME = 255 };

#define FIELD(bytes, at, type, field)                                                              \
    payload_number(bytes, (at) + offsetof(type, field), sizeof(((type *)0)->field))

struct tables {
    const unsigned char *bytes;
    size_t size;           /* of the first segment, as far as it is here */
    size_t symbols, count; /* after the empty one */
    size_t strings, strings_end;
};

/* 0 if the header is not that of a library. */
static uint64_t first_segment_size(struct chunk file)
{
    if (file.size < sizeof(Elf64_Ehdr) || !chunk_starts(file, ELFMAG "\2\1")
        || FIELD(file.bytes, 0, Elf64_Ehdr, e_type) != ET_DYN)
        return 0;

    uint64_t at = FIELD(file.bytes, 0, Elf64_Ehdr, e_phoff);
    for (uint64_t left = FIELD(file.bytes, 0, Elf64_Ehdr, e_phnum);
         left && at <= file.size - sizeof(Elf64_Phdr); left--, at += sizeof(Elf64_Phdr))
        if (FIELD(file.bytes, at, Elf64_Phdr, p_type) == PT_LOAD
            && !FIELD(file.bytes, at, Elf64_Phdr, p_offset))
            return FIELD(file.bytes, at, Elf64_Phdr, p_filesz);
    return 0;
}

static bool is_symbol(const unsigned char *bytes, size_t at)
{
    uint64_t name = FIELD(bytes, at, Elf64_Sym, st_name),
             info = FIELD(bytes, at, Elf64_Sym, st_info), binding = ELF64_ST_BIND(info),
             type = ELF64_ST_TYPE(info);

    if (name > 64 * MIB || FIELD(bytes, at, Elf64_Sym, st_value) > UINT32_MAX
        || FIELD(bytes, at, Elf64_Sym, st_size) > UINT32_MAX)
        return false;
    if (binding == STB_LOCAL)
        return (type == STT_SECTION || (name && type)) && FIELD(bytes, at, Elf64_Sym, st_shndx);
    return name && (binding <= STB_WEAK || binding == STB_GNU_UNIQUE)
           && (type <= STT_TLS || type == STT_GNU_IFUNC);
}

/* Moves on to the next run. */
static bool find_symbols(struct tables *tables)
{
    static const Elf64_Sym empty;
    size_t at = tables->symbols + tables->count * sizeof empty;

    for (; at + 2 * sizeof empty <= tables->size; at += sizeof(uint64_t)) {
        if (memcmp(tables->bytes + at, &empty, sizeof empty) != 0)
            continue;
        tables->symbols = at + sizeof empty;
        tables->count = 0;
        for (size_t next = tables->symbols;
             next + sizeof empty <= tables->size && is_symbol(tables->bytes, next);
             next += sizeof empty)
            tables->count++;
        if (tables->count)
            return true;
    }
    return false;
}

/* Moves on to the next run of names, which starts with an empty one. */
static bool find_strings(struct tables *tables)
{
    enum { SHORTEST = 8 };
    const unsigned char *bytes = tables->bytes;

    for (size_t at = tables->strings + 1; at < tables->size; at++) {
        if (bytes[at])
            continue;
        size_t end = at + 1;
        for (size_t next = end; next < tables->size; next++) {
            if (!bytes[next] && next > end)
                end = next + 1;
            else if (!isprint(bytes[next]))
                break;
        }
        if (end - at > SHORTEST) {
            tables->strings = at;
            tables->strings_end = end;
            return true;
        }
    }
    return false;
}

static uint64_t name_of(const struct tables *tables, size_t index)
{
    return FIELD(tables->bytes, tables->symbols + index * sizeof(Elf64_Sym), Elf64_Sym, st_name);
}

#define EACH_NAME(name, tables)                                                                    \
    for (const char *(name) = (const char *)(tables)->bytes + (tables)->strings + 1;               \
         (name) < (const char *)(tables)->bytes + (tables)->strings_end;                           \
         (name) += strlen(name) + 1)

/* A few names are the ends of others, and a few strings name no symbol. */
static bool names_fit(const struct tables *tables)
{
    enum { MAX_OTHER_STRINGS = 256 };
    size_t at_starts = 0, strings = 0;

    for (size_t i = 0; i < tables->count; i++) {
        uint64_t name = name_of(tables, i);
        if (name >= tables->strings_end - tables->strings)
            return false;
        at_starts += name && !tables->bytes[tables->strings + name - 1];
    }
    EACH_NAME(name, tables)
    strings++;
    return 2 * at_starts > tables->count && strings <= 2 * tables->count + MAX_OTHER_STRINGS;
}

static bool find_tables(struct tables *tables)
{
    for (int runs = 0; runs < MAX_TRIALS && find_symbols(tables); runs++) {
        tables->strings = tables->symbols + tables->count * sizeof(Elf64_Sym) - 1;
        for (int trials = 0; trials < MAX_TRIALS && find_strings(tables); trials++)
            if (names_fit(tables))
                return true;
    }
    return false;
}

/* The names of its needs may come last, so the strings must be seen to end. */
static bool strings_may_go_on(const struct tables *tables)
{
    size_t at = tables->strings_end;

    while (at < tables->size && isprint(tables->bytes[at]))
        at++;
    return at == tables->size;
}

static bool is_gpu_library(const char *name, const char *own_path)
{
    AUTO_ARENA struct arena scratch = {0};

    if (!text_starts(name, "lib") || !strstr(name, ".so") || strpbrk(name, "/, ")
        || strlen(name) > LONGEST_LIBRARY_NAME)
        return false;

    struct library library = library_named(&scratch, name, (struct dotted){0});
    return (library.accelerator || library_is_torchs(name))
           && !text_equal(library.stem, library_named(&scratch, own_path, (struct dotted){0}).stem);
}

static void take_tables(struct arena *arena, const struct tables *tables, const char *path,
                        struct binary *binary)
{
    EACH_NAME(name, tables)
    {
        if (binary->needs.count == MAX_NEEDS || !is_gpu_library(name, path))
            continue;
        PUSH(arena, binary->needs, {.name = text_copy(arena, name)});
        binary->has_imports |= library_is_torchs(name);
    }
    for (size_t i = 0; binary->has_imports && i < tables->count; i++) {
        size_t at = tables->symbols + i * sizeof(Elf64_Sym);
        if (FIELD(tables->bytes, at, Elf64_Sym, st_shndx) == SHN_UNDEF
            && ELF64_ST_BIND(FIELD(tables->bytes, at, Elf64_Sym, st_info)) == STB_GLOBAL
            && binary->imports.count < MAX_IMPORTS)
            PUSH(arena, binary->imports,
                 (const char *)tables->bytes + tables->strings + name_of(tables, i));
    }
}

/* Is there a string that starts so? */
static bool has_string(const struct tables *tables, const char *start)
{
    char text[32] = "";

    memcpy(text + 1, start, strlen(start) + 1);
    return memmem(tables->bytes, tables->size, text, 1 + strlen(start));
}

/* This needs no whole table. The static CUDA runtime shows only by its odd imports. */
static bool has_gpu_sign(const struct tables *tables)
{
    static const char *const starts[] = {
        "__cudaRegister", "__hipRegister", "cudaMalloc", "hipMalloc", "cuInit",      "libcuda",
        "libamdhip",      "libsycl",       "libtorch",   "libc10",    "aoti_torch_", "_ZN3c10"};

    EACH_OF(start, starts)
        if (has_string(tables, *start))
            return true;
    return has_string(tables, "dlvsym") && has_string(tables, "mkfifo");
}

static bool was_overwritten(const struct tables *tables)
{
    char filler[64];

    return memmem(tables->bytes, tables->size, memset(filler, 'X', sizeof filler), sizeof filler)
           || memmem(tables->bytes, tables->size, memset(filler, 'Z', sizeof filler),
                     sizeof filler);
}

struct elf_start elf_start_read(struct arena *arena, const char *path, struct chunk bytes)
{
    uint64_t segment = first_segment_size(bytes);
    struct tables tables = {bytes.bytes, segment < bytes.size ? segment : bytes.size,
                            .symbols = sizeof(Elf64_Ehdr)};
    struct elf_start start = {0};

    if (!segment)
        return start;

    uint64_t machine = FIELD(bytes.bytes, 0, Elf64_Ehdr, e_machine);
    bool has_more = segment > bytes.size;
    start.has_gpu_sign = machine == EM_CUDA || machine == EM_AMDGPU || has_gpu_sign(&tables);
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return start;
    if (!find_tables(&tables) || (has_more && strings_may_go_on(&tables))) {
        start.is_cut_short = has_more && !was_overwritten(&tables);
        return start;
    }
    start.binary.system = SYSTEM_LINUX;
    start.binary.arches = machine == EM_X86_64 ? ARCH_X86_64 : ARCH_AARCH64;
    take_tables(arena, &tables, path, &start.binary);
    start.has_gpu_sign |= start.binary.needs.count > 0;
    return start;
}
