/* ELF, read as the loader reads it: by program headers, since sections may be stripped. */
#include <elf.h>

#include "inspect/binary_formats.h"
#include "inspect/library.h"
#include "inspect/torch_symbols.h"

enum { MAX_DYNAMIC_ENTRIES = 2048, MAX_VERSION_NEEDS = 2048, MAX_SYMBOLS = 1000000 };
enum { MAX_GPU_SYMBOLS = 20000, MAX_PATHS_SIZE = 64 * KIB, NAME_START_SIZE = 48 };

struct elf {
    struct image *image;
    bool wide;
    struct mappings mappings;
    struct mapping dynamic;
    bool has_interpreter, imports_torch;
    uint64_t strings, strings_end;
    size_t versions_seen;
    struct dotted glibc; /* the newest that it needs */
};

#define FIELD_OF(elf, at, type, field)                                                             \
    image_number((elf)->image, (at) + offsetof(type, field), sizeof(((type *)0)->field))
#define FIELD(elf, at, type, field)                                                                \
    ((elf)->wide ? FIELD_OF(elf, at, Elf64_##type, field) : FIELD_OF(elf, at, Elf32_##type, field))
#define SIZE_OF(elf, type) ((elf)->wide ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

static const struct arch_number arches[] = {
    {EM_X86_64, ARCH_X86_64}, {EM_386, ARCH_X86},       {EM_AARCH64, ARCH_AARCH64},
    {EM_ARM, ARCH_ARM},       {EM_PPC64, ARCH_PPC64},   {EM_PPC, ARCH_PPC},
    {EM_S390, ARCH_S390X},    {EM_RISCV, ARCH_RISCV64}, {EM_LOONGARCH, ARCH_LOONGARCH64},
    {0, ARCH_OTHER}};

static void read_segments(struct elf *elf)
{
    uint64_t at = FIELD(elf, 0, Ehdr, e_phoff), count = FIELD(elf, 0, Ehdr, e_phnum);

    image_demand(elf->image, count && FIELD(elf, 0, Ehdr, e_phentsize) == SIZE_OF(elf, Phdr),
                 "it has no program headers");
    for (; count && !elf->image->fault; count--, at += SIZE_OF(elf, Phdr)) {
        uint64_t type = FIELD(elf, at, Phdr, p_type);
        struct mapping segment = {FIELD(elf, at, Phdr, p_vaddr), FIELD(elf, at, Phdr, p_filesz),
                                  FIELD(elf, at, Phdr, p_offset)};
        if (type == PT_LOAD)
            image_add_mapping(elf->image, &elf->mappings, segment);
        if (type == PT_DYNAMIC)
            elf->dynamic = segment;
        elf->has_interpreter |= type == PT_INTERP;
    }
}

/* Finds the next entry with that tag, from `*index` on. */
static bool next_entry(struct elf *elf, uint64_t tag, uint64_t *index, uint64_t *value)
{
    while (*index < elf->dynamic.size / SIZE_OF(elf, Dyn)
           && image_demand(elf->image, *index < MAX_DYNAMIC_ENTRIES,
                           "its dynamic table is too long")) {
        uint64_t at = elf->dynamic.offset + (*index)++ * SIZE_OF(elf, Dyn);
        uint64_t found = FIELD(elf, at, Dyn, d_tag);
        if (found == DT_NULL)
            break;
        if (found == tag) {
            *value = FIELD(elf, at, Dyn, d_un);
            return true;
        }
    }
    return false;
}

static bool find_entry(struct elf *elf, uint64_t tag, uint64_t *value)
{
    uint64_t index = 0;

    return next_entry(elf, tag, &index, value);
}

static const char *string_at(const struct elf *elf, uint64_t position)
{
    return image_name(elf->image, elf->strings + position, elf->strings_end);
}

static struct dotted glibc_of(const char *version_name)
{
    if (text_equal(version_name, "GLIBC_ABI_DT_RELR"))
        return dotted_parse("2.36");
    return dotted_parse(text_after(version_name, "GLIBC_"));
}

/* Those that are needed of one library. */
static void read_versions(struct elf *elf, uint64_t need, struct binary *binary)
{
    struct binary_links *links = elf->image->copy->links;
    const char *library =
        links ? string_at(elf, FIELD_OF(elf, need, Elf64_Verneed, vn_file)) : NULL;
    uint64_t at = need + FIELD_OF(elf, need, Elf64_Verneed, vn_aux);

    for (uint64_t step = 1; step
                            && image_demand(elf->image, ++elf->versions_seen < MAX_VERSION_NEEDS,
                                            "it needs too many versions");
         at += step) {
        const char *name = string_at(elf, FIELD_OF(elf, at, Elf64_Vernaux, vna_name));
        if (!(FIELD_OF(elf, at, Elf64_Vernaux, vna_flags) & VER_FLG_WEAK)) {
            elf->glibc = dotted_newer(elf->glibc, glibc_of(name));
            binary->glibcxx =
                dotted_newer(binary->glibcxx, dotted_parse(text_after(name, "GLIBCXX_")));
            if (links)
                pairs_add(elf->image->arena, &links->needed_versions, library, name);
        }
        step = FIELD_OF(elf, at, Elf64_Vernaux, vna_next);
    }
}

/* These records are the same in both widths. */
static void read_floors(struct elf *elf, struct binary *binary)
{
    uint64_t address;

    if (!find_entry(elf, DT_VERNEED, &address))
        return;
    for (uint64_t at = image_locate(elf->image, &elf->mappings, address), step = 1; step;
         at += step) {
        read_versions(elf, at, binary);
        step = FIELD_OF(elf, at, Elf64_Verneed, vn_next);
    }
    if (elf->glibc.count)
        PUSH(elf->image->arena, binary->floors, {binary->arches, elf->glibc});
}

/* GNU's table holds the symbols from its second word on, in chains. The last chain starts at the
 * highest bucket, and ends with an odd word. */
static uint64_t count_by_gnu_hash(struct elf *elf, uint64_t at)
{
    struct image *image = elf->image;
    uint64_t bucket_count = image_number(image, at, 4), first = image_number(image, at + 4, 4),
             buckets = at + 16 + image_number(image, at + 8, 4) * (elf->wide ? 8 : 4), last = 0;

    if (bucket_count > MAX_SYMBOLS)
        return 0;
    for (uint64_t i = 0; i < bucket_count && !image->fault; i++) {
        uint64_t start = image_number(image, buckets + 4 * i, 4);
        last = start > last ? start : last;
    }
    if (last < first)
        return first;
    while (last <= MAX_SYMBOLS && !image->fault
           && !(image_number(image, buckets + 4 * (bucket_count + last - first), 4) & 1))
        last++;
    return last + 1;
}

/* Only the hash tables say where the symbols end. */
static uint64_t count_symbols(struct elf *elf)
{
    uint64_t hash;

    if (find_entry(elf, DT_GNU_HASH, &hash))
        return count_by_gnu_hash(elf, image_locate(elf->image, &elf->mappings, hash));
    if (find_entry(elf, DT_HASH, &hash))
        return image_number(elf->image, image_locate(elf->image, &elf->mappings, hash) + 4, 4);
    return 0;
}

/* `name` is an offset in the file. */
typedef void symbol_reader(struct elf *elf, struct binary *binary, uint64_t name, bool is_defined);

/* A weak import may stay unresolved, so it does not count. Every real library imports
 * something, so a table without any tells nothing: the result is false then. */
static bool read_symbols(struct elf *elf, struct binary *binary, symbol_reader *read)
{
    uint64_t table, count = count_symbols(elf);
    bool has_imports = false;

    if (count < 2 || count > MAX_SYMBOLS || !find_entry(elf, DT_SYMTAB, &table))
        return false;

    uint64_t at = image_locate(elf->image, &elf->mappings, table);
    for (uint64_t i = 1; i < count && !elf->image->fault; i++) {
        at += SIZE_OF(elf, Sym);
        uint64_t binding = ELF64_ST_BIND(FIELD(elf, at, Sym, st_info));
        bool is_defined = FIELD(elf, at, Sym, st_shndx) != SHN_UNDEF;
        has_imports |= !is_defined;
        if (is_defined ? binding != STB_LOCAL : binding == STB_GLOBAL)
            read(elf, binary, elf->strings + FIELD(elf, at, Sym, st_name), is_defined);
    }
    return has_imports;
}

static void keep_symbol(struct elf *elf, struct binary *binary, uint64_t name, bool is_defined)
{
    (is_defined ? image_add_export : image_add_import)(elf->image, binary, name, elf->strings_end);
}

/* Other libraries have names that start with torch_ too. */
static void look_for_torch(struct elf *elf, UNUSED struct binary *binary, uint64_t name,
                           bool is_defined)
{
    if (is_defined)
        return;

    char start[NAME_START_SIZE + 1] = "";
    if (image_name_start(elf->image, name, elf->strings_end, start, NAME_START_SIZE))
        elf->imports_torch |= torch_symbol_is_torchs(start) && !text_starts(start, "torch_");
}

/* A module may list no library of torch's, and count on another one to have loaded them. */
static bool uses_torch(struct elf *elf, struct binary *binary)
{
    if (elf->image->copy->is_torchs)
        return true;
    EACH(need, binary->needs)
        if (library_is_torchs(need->name))
            return true;
    read_symbols(elf, binary, look_for_torch);
    return elf->imports_torch;
}

static void keep_linked_symbol(struct elf *elf, UNUSED struct binary *binary, uint64_t name,
                               bool is_defined)
{
    static const char *const prefixes[] = {"cu", "nccl", "nv", "hip", "roc", "miopen"};
    struct binary_links *links = elf->image->copy->links;
    struct strings *kept = is_defined ? &links->gpu_exports : &links->gpu_imports;
    char start[sizeof "PyModExport_"] = "";

    if (!image_name_start(elf->image, name, elf->strings_end, start, sizeof start - 1)
        || text_starts(start, "_Z"))
        return;
    links->is_module |=
        is_defined && (text_starts(start, "PyInit_") || text_starts(start, "PyModExport_"));
    EACH_OF(prefix, prefixes)
        if (text_starts(start + strspn(start, "_"), *prefix) && kept->count < MAX_GPU_SYMBOLS)
            PUSH(elf->image->arena, *kept, image_name(elf->image, name, elf->strings_end));
}

/* Bazel writes lists that are longer than any name. */
static const char *paths_of(struct elf *elf, uint64_t tag)
{
    AUTO_ARENA struct arena scratch = {0};
    uint64_t position;

    if (!find_entry(elf, tag, &position))
        return NULL;

    char *paths = arena_alloc(&scratch, MAX_PATHS_SIZE + 1);
    image_name_start(elf->image, elf->strings + position, elf->strings_end, paths, MAX_PATHS_SIZE);
    return text_copy(elf->image->arena, paths);
}

static void read_defined_versions(struct elf *elf, struct binary_links *links)
{
    uint64_t address;

    if (!find_entry(elf, DT_VERDEF, &address))
        return;
    for (uint64_t at = image_locate(elf->image, &elf->mappings, address), step = 1;
         step
         && image_demand(elf->image, links->versions.count < MAX_VERSION_NEEDS,
                         "it has too many versions");
         at += step) {
        uint64_t first = at + FIELD_OF(elf, at, Elf64_Verdef, vd_aux);
        PUSH(elf->image->arena, links->versions,
             string_at(elf, FIELD_OF(elf, first, Elf64_Verdaux, vda_name)));
        step = FIELD_OF(elf, at, Elf64_Verdef, vd_next);
    }
}

/* The loader needs no sections, so a damaged table of them is no fault. */
static void find_gpu_sections(struct elf elf, struct binary_links *links)
{
    struct image image = *elf.image;

    elf.image = &image;

    uint64_t table = FIELD(&elf, 0, Ehdr, e_shoff), count = FIELD(&elf, 0, Ehdr, e_shnum),
             names = table + FIELD(&elf, 0, Ehdr, e_shstrndx) * SIZE_OF(&elf, Shdr);
    names = FIELD(&elf, names, Shdr, sh_offset);
    for (uint64_t i = 0, at = table; i < count && !image.fault; i++, at += SIZE_OF(&elf, Shdr)) {
        uint64_t start = FIELD(&elf, at, Shdr, sh_offset), size = FIELD(&elf, at, Shdr, sh_size);
        char name[NAME_START_SIZE + 1] = "";
        image_name_start(&image, names + FIELD(&elf, at, Shdr, sh_name), image.size, name,
                         NAME_START_SIZE);
        if (text_equal(name, ".nv_fatbin") && size && image_holds(&image, start, size))
            links->fatbins = (struct extent){start, start + size};
        if (text_equal(name, ".hip_fatbin") && size && image_holds(&image, start, size))
            links->hip_bundles = (struct extent){start, start + size};
    }
    links->has_sections = table && count && !image.fault;
}

static void read_links(struct elf *elf, struct binary *binary, struct binary_links *links)
{
    links->rpath = paths_of(elf, DT_RPATH);
    links->runpath = paths_of(elf, DT_RUNPATH);
    read_defined_versions(elf, links);
    read_symbols(elf, binary, keep_linked_symbol);
    find_gpu_sections(*elf, links);
}

static void read_dynamic(struct elf *elf, struct binary *binary)
{
    uint64_t address, size, position;

    if (!find_entry(elf, DT_STRTAB, &address) || !find_entry(elf, DT_STRSZ, &size)) {
        image_demand(elf->image, !find_entry(elf, DT_NEEDED, &position), "it has no string table");
        return;
    }
    elf->strings = image_locate(elf->image, &elf->mappings, address);
    elf->strings_end = elf->strings + size;
    if (find_entry(elf, DT_SONAME, &position))
        binary->own_name = string_at(elf, position);
    for (uint64_t index = 0; next_entry(elf, DT_NEEDED, &index, &position);)
        image_add_dependency(elf->image, binary,
                             (struct needed_library){.name = string_at(elf, position)});

    read_floors(elf, binary);
    if (uses_torch(elf, binary))
        binary->has_imports = read_symbols(elf, binary, keep_symbol);
    if (elf->image->copy->links)
        read_links(elf, binary, elf->image->copy->links);
}

void elf_read(struct image *image, struct binary *binary)
{
    uint64_t class = image_number(image, EI_CLASS, 1), order = image_number(image, EI_DATA, 1);
    struct elf elf = {.image = image, .wide = class == ELFCLASS64};

    image->big_endian = order == ELFDATA2MSB;
    image_demand(image,
                 (elf.wide || class == ELFCLASS32) && (image->big_endian || order == ELFDATA2LSB),
                 "its width or byte order is unknown");

    uint64_t type = FIELD(&elf, 0, Ehdr, e_type), machine = FIELD(&elf, 0, Ehdr, e_machine);
    if (machine == EM_CUDA || machine == EM_AMDGPU) {
        binary->accelerator = machine == EM_CUDA ? ACCELERATOR_CUDA : ACCELERATOR_ROCM;
    } else if (type == ET_DYN || type == ET_EXEC) {
        read_segments(&elf);
        binary->system = SYSTEM_LINUX;
        binary->arches = image_arch(arches, machine);
        if (machine == EM_PPC64 && !image->big_endian)
            binary->arches = ARCH_PPC64LE;
        binary->is_library = type == ET_DYN && !elf.has_interpreter;
        read_dynamic(&elf, binary);
    }
}
