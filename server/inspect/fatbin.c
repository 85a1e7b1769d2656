#include "inspect/fatbin.h"

#include <elf.h>

#include "base/buffer.h"
#include "inspect/payload.h"

/* A container starts with its magic, version 1 and header size 16, then the size of its entries. */
static const unsigned char signature[] = {0x50, 0xED, 0x55, 0xBA, 1, 0, 16, 0};

enum { CONTAINER_HEADER_SIZE = 16, ENTRY_FIELDS_SIZE = 48, ENTRY_MARK = 0x0101 };
enum { KIND_PTX = 1, KIND_SASS = 2, KIND_LTO = 8 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_SUFFIX_A = 0x100000, FLAG_SUFFIX_F = 0x200000 };
enum { FIRST_CAPABILITY = 20, LAST_CAPABILITY = 999, MAX_TARGETS = 64 };
enum { LARGEST_STUB = 8 * KIB };
/* Of one member, so many entries are unpacked, each so far, to learn what compiled them. */
enum { MAX_SAMPLES = 32, MAX_PACKED_STUBS = 4096, SAMPLE_SIZE = 256 * KIB };

struct fatbin_scan {
    struct arena *arena;
    struct fatbins *found;
    struct buffer window;  /* the bytes not yet dealt with */
    uint64_t skip;         /* bytes until the current entry ends */
    unsigned char *sample; /* SAMPLE_SIZE bytes, once there is use for them */
    int samples, packed_stubs;

    /* Of the current container. */
    bool inside;
    uint64_t left; /* bytes after the current entry */
    struct targets targets, packed;
    struct dotted ptx_version;
    bool only_stubs, is_sampled, has_lto, has_sass;
};

struct fatbin_scan *fatbin_scan_start(struct arena *scratch, struct arena *arena,
                                      struct fatbins *found)
{
    return ARENA_MAKE(scratch, struct fatbin_scan, .arena = arena, .found = found,
                      .window = {.arena = scratch});
}

/* The oldest CUDA that can have written that PTX; unknown for a version that is not known. */
static struct dotted cuda_of_ptx(struct dotted ptx_version)
{
    /* From each PTX version on, both minors rise together. */
    static const struct {
        struct dotted ptx, cuda;
    } steps[] = {{{2, {9, 0}}, {2, {13, 0}}}, {{2, {8, 6}}, {2, {12, 7}}},
                 {{2, {8, 0}}, {2, {12, 0}}}, {{2, {7, 0}}, {2, {11, 0}}},
                 {{2, {6, 3}}, {2, {10, 0}}}, {{2, {6, 0}}, {2, {9, 0}}},
                 {{2, {5, 0}}, {2, {8, 0}}}};

    EACH_OF(step, steps) {
        struct dotted cuda = step->cuda;
        cuda.part[1] += ptx_version.part[1] - step->ptx.part[1];
        if (ptx_version.part[0] == step->ptx.part[0] && ptx_version.part[1] >= step->ptx.part[1])
            return cuda;
    }
    return (struct dotted){0};
}

/* The CUDA that compiled an entry of SASS, which is an ELF file; unknown if it does not say. */
static struct dotted cubin_release(struct chunk cubin)
{
    enum { LAST_ABI_WITH_NUMBER = 7, OLDEST = 20, NEWEST = 999 };
    static const char words[] = "release ";
    char number[8] = "";

    if (!chunk_starts(cubin, ELFMAG) || cubin.size < sizeof(Elf32_Ehdr))
        return (struct dotted){0};
    if ((char)cubin.bytes[EI_ABIVERSION] <= LAST_ABI_WITH_NUMBER) {
        uint64_t packed = payload_number(cubin.bytes, offsetof(Elf64_Ehdr, e_version), 4);
        return packed >= OLDEST && packed <= NEWEST
                   ? (struct dotted){2, {(int)packed / 10, (int)packed % 10}}
                   : (struct dotted){0};
    }

    /* In the note .note.nv.tkinfo */
    const unsigned char *at = memmem(cubin.bytes, cubin.size, words, strlen(words));
    size_t left = at ? cubin.size - (size_t)(at - cubin.bytes) - strlen(words) : 0;
    if (at)
        memcpy(number, at + strlen(words), left < sizeof number ? left : sizeof number - 1);

    struct dotted release = dotted_minor(number);
    return release.count == 2 && release.part[0] <= NEWEST / 10 ? release : (struct dotted){0};
}

/* nvcc adds to each library that it links one without any function, and never with PTX. Counting
 * that would hide that the driver can compile all the real ones. */
static bool cubin_is_stub(struct chunk cubin)
{
    static const char names[] = ".shstrtab", code[] = ".text.";

    return chunk_starts(cubin, ELFMAG) && memmem(cubin.bytes, cubin.size, names, strlen(names))
           && !memmem(cubin.bytes, cubin.size, code, strlen(code));
}

static void give_up_container(struct fatbin_scan *scan)
{
    scan->inside = false;
    scan->found->fault = "a container of GPU code is malformed";
}

static void count_container(struct fatbin_scan *scan)
{
    struct fatbins *found = scan->found;

    scan->inside = false;
    /* It is the input of a linker, whose output is a container of its own. */
    if (scan->has_lto && !scan->has_sass)
        return;
    if (found->kernels.count >= FATBIN_MAX_GROUPS
        || found->kernels.packed.count >= FATBIN_MAX_GROUPS) {
        found->fault = "its GPU code has too many different sets of targets";
    } else if (scan->targets.count && !scan->only_stubs) {
        kernels_add(scan->arena, &found->kernels, scan->targets, 1);
        EACH(target, scan->packed)
            targets_add(scan->arena, &found->kernels.packed, *target);
    }
    found->kernels.ptx_cuda = dotted_newer(found->kernels.ptx_cuda, cuda_of_ptx(scan->ptx_version));
}

static void note_target(struct fatbin_scan *scan, const char *entry, int capability)
{
    uint64_t kind = payload_number(entry, 0, 2), flags = payload_number(entry, 40, 8);
    struct target target = {.ptx = kind == KIND_PTX, .capability = capability};

    scan->has_lto |= kind == KIND_LTO;
    scan->has_sass |= kind == KIND_SASS;
    if ((kind != KIND_PTX && kind != KIND_SASS) || capability < FIRST_CAPABILITY)
        return;
    if (flags & (FLAG_SUFFIX_A | FLAG_SUFFIX_F))
        target.suffix = flags & FLAG_SUFFIX_A ? 'a' : 'f';
    targets_add(scan->window.arena, &scan->targets, target);
    if (flags & FLAG_ZSTD)
        targets_add(scan->window.arena, &scan->packed, target);
    if (target.ptx)
        scan->ptx_version =
            dotted_newer(scan->ptx_version, (struct dotted){2,
                                                            {(int)payload_number(entry, 26, 2),
                                                             (int)payload_number(entry, 24, 2)}});
}

/* Its beginning, in scan->sample. */
static struct chunk unpack_entry(struct fatbin_scan *scan, const char *entry, struct chunk payload)
{
    uint64_t flags = payload_number(entry, 40, 8), packed_size = payload_number(entry, 16, 4);
    enum payload_method method = flags & FLAG_ZSTD  ? PAYLOAD_ZSTD
                                 : flags & FLAG_LZ4 ? PAYLOAD_LZ4
                                                    : PAYLOAD_PLAIN;

    if (!scan->sample)
        scan->sample = arena_alloc(scan->window.arena, SAMPLE_SIZE);
    if (method != PAYLOAD_PLAIN && packed_size && packed_size < payload.size)
        payload.size = packed_size;
    return (struct chunk){scan->sample,
                          payload_unpack_start(method, payload, scan->sample, SAMPLE_SIZE)};
}

/* Looks into the entry where that can tell something. False if that takes more bytes. */
static bool look_inside(struct fatbin_scan *scan, const char *entry, uint64_t header,
                        uint64_t payload, size_t size)
{
    bool is_sass = payload_number(entry, 0, 2) == KIND_SASS,
         is_packed = payload_number(entry, 40, 8) & (FLAG_LZ4 | FLAG_ZSTD);
    bool may_be_stub = is_sass && scan->only_stubs && header + payload <= LARGEST_STUB
                       && (!is_packed || scan->packed_stubs < MAX_PACKED_STUBS),
         is_sample = is_sass && !scan->is_sampled && scan->samples < MAX_SAMPLES;
    struct chunk start = {(const unsigned char *)entry + header,
                          payload < PAYLOAD_PREFIX_SIZE ? payload : PAYLOAD_PREFIX_SIZE};

    if ((may_be_stub || is_sample) && header + start.size > size)
        return false;

    struct chunk cubin =
        may_be_stub || is_sample ? unpack_entry(scan, entry, start) : (struct chunk){0};
    scan->packed_stubs += may_be_stub && is_packed;
    scan->only_stubs = may_be_stub && cubin_is_stub(cubin);
    if (is_sample) {
        scan->samples++;
        scan->is_sampled = true;
        scan->found->compiler = dotted_newer(scan->found->compiler, cubin_release(cubin));
    }
    return true;
}

/* False if that takes more than the `size` bytes that there are. */
static bool enter_entry(struct fatbin_scan *scan, const char *entry, size_t size)
{
    uint64_t header = payload_number(entry, 4, 4), payload = payload_number(entry, 8, 8);
    uint64_t capability = payload_number(entry, 28, 4);

    if (header % 8 || header < ENTRY_FIELDS_SIZE || header > MIB || header > scan->left
        || payload > scan->left - header || capability > LAST_CAPABILITY
        || scan->targets.count >= MAX_TARGETS) {
        give_up_container(scan);
        return true;
    }
    if (!look_inside(scan, entry, header, payload, size))
        return false;
    note_target(scan, entry, (int)capability);
    scan->skip = header + payload;
    scan->left -= scan->skip;
    scan->found->size += scan->skip;
    return true;
}

/* The signature also occurs as a constant in code that handles containers. */
static bool enter_container(struct fatbin_scan *scan, const char *header)
{
    uint64_t size = payload_number(header, 8, 8);

    scan->inside = size && size < 4 * GIB
                   && payload_number(header, CONTAINER_HEADER_SIZE + 2, 2) == ENTRY_MARK;
    scan->left = size;
    scan->targets.count = scan->packed.count = 0;
    scan->only_stubs = true;
    scan->is_sampled = scan->has_lto = scan->has_sass = false;
    scan->ptx_version = (struct dotted){0};
    return scan->inside;
}

/* Moves `at` on by one step. False if that takes more bytes than there are. */
static bool advance(struct fatbin_scan *scan, const char **at, const char *end)
{
    size_t size = (size_t)(end - *at);

    if (scan->skip) {
        size_t step = scan->skip < size ? scan->skip : size;
        *at += step;
        scan->skip -= step;
        return !scan->skip;
    }
    if (scan->inside && !scan->left) {
        count_container(scan);
        return true;
    }
    if (size < ENTRY_FIELDS_SIZE)
        return false;
    if (scan->inside)
        return enter_entry(scan, *at, size);

    const char *header = memmem(*at, size, signature, sizeof signature);
    *at = header ? header : end - sizeof signature;
    if (end - *at < ENTRY_FIELDS_SIZE)
        return false;
    *at += enter_container(scan, *at) ? CONTAINER_HEADER_SIZE : 1;
    return true;
}

void fatbin_scan_add(struct fatbin_scan *scan, struct chunk chunk)
{
    struct buffer *window = &scan->window;

    buffer_add_bytes(window, chunk.bytes, chunk.size);

    const char *at = window->data, *end = window->data + window->size;
    while (advance(scan, &at, end))
        continue;
    window->size = (size_t)(end - at);
    memmove(window->data, at, window->size);
}

void fatbin_scan_whole(struct arena *arena, struct chunk bytes, struct fatbins *found)
{
    AUTO_ARENA struct arena scratch = {0};
    struct fatbin_scan *scan = fatbin_scan_start(&scratch, arena, found);
    const char *at = (const char *)bytes.bytes;

    while (advance(scan, &at, (const char *)bytes.bytes + bytes.size))
        continue;
    fatbin_scan_finish(scan);
}

void fatbin_scan_finish(struct fatbin_scan *scan)
{
    if (scan->inside)
        give_up_container(scan);
}
