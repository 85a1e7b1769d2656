#include "inspect/marker_scan.h"

#include "base/buffer.h"
#include "inspect/library.h"
#include "inspect/payload.h"
#include "pkg/gfx.h"

#define HIP_BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define HIP_BUNDLE_PACKED_MAGIC "CCOB"
#define PTX_TARGET ".target sm_"
#define TOOLS_RELEASE "Cuda compilation tools, release "

enum hip_bundle_kind {
    HIP_BUNDLE_STRAY, /* the magics also occur in code that handles bundles */
    HIP_BUNDLE_SOUND,
    HIP_BUNDLE_DAMAGED,
};

enum { MAX_ENTRIES = 128, MAX_ID_SIZE = 200, LISTING_SIZE = 32 * KIB, ENTRY_FIELDS_SIZE = 24 };
enum { MAX_LIBRARIES = 64, MAX_GROUPS = 32, MAX_BUNDLES = 20000 };
/* Bytes before and after a mark that a text may take. */
enum { BEHIND = 48, AHEAD = 48 };
/* Each mark costs time, and what comes later in a member is mostly kernels. */
enum { EARLY_SIZE = 32 * MIB };

struct marker_scan {
    struct arena *arena;
    struct markers *found;
    struct buffer window;
    size_t next;     /* the first place in the window that was not looked at */
    uint64_t offset; /* of the window in the stream */
    int bundles;
};

static void note_runtime(struct marker_scan *scan, UNUSED size_t at)
{
    scan->found->has_runtime = true;
}

static void note_module(struct marker_scan *scan, UNUSED size_t at)
{
    scan->found->is_module = true;
}

static void note_loader(struct marker_scan *scan, UNUSED size_t at)
{
    scan->found->loads_kernels = true;
}

static void note_compiler(struct marker_scan *scan, size_t at)
{
    scan->found->calls_compiler |= at >= 3 && text_starts(scan->window.data + at - 3, "rtc");
}

static void note_ptx(struct marker_scan *scan, size_t at)
{
    scan->found->writes_ptx |= strchr("%${", scan->window.data[at + strlen(PTX_TARGET)]) != NULL;
}

static void note_triton(struct marker_scan *scan, size_t at)
{
    scan->found->has_triton_kernel |= at && scan->window.data[at - 1] == '\n';
}

static void note_cpu(struct marker_scan *scan, size_t at)
{
    const char *text = scan->window.data + at;

    scan->found->has_cpu_switch |= at && !text[-1] && !text[strlen("CPU")];
}

/* "compute capability too low (need >= 7.5)", or "CUDA is too old (at least 12.2 is required)" */
static void note_refusal(struct marker_scan *scan, size_t at)
{
    const char *text = scan->window.data + at, *start = text;

    if (!text_starts(text, " too low") && !text_starts(text, " too old"))
        return;
    while (start > scan->window.data && text - start < BEHIND && start[-1])
        start--;

    AUTO_ARENA struct arena scratch = {0};
    const char *subject = text_lower(&scratch, text_slice(&scratch, start, (size_t)(text - start))),
               *rest = text_slice(&scratch, text, strnlen(text, AHEAD));
    struct dotted floor = dotted_minor(strpbrk(rest, DIGITS));
    struct markers *found = scan->found;

    if (floor.count != 2)
        return;
    if (strstr(subject, "compute capability"))
        found->least_cc = dotted_older(found->least_cc, floor);
    else if (strstr(subject, " cuda ") && !strstr(subject, "toolkit"))
        found->least_cuda = dotted_older(found->least_cuda, floor);
}

static void note_assembler(struct marker_scan *scan, size_t at)
{
    const char *text = scan->window.data + at + strlen(TOOLS_RELEASE);
    char number[8] = "";

    memcpy(number, text, strnlen(text, sizeof number - 1));
    if (!scan->found->assembler.count)
        scan->found->assembler = dotted_minor(number);
}

/* `at` is the dot of ".so" or ".dll". A name may hold a place for a number, as in cublas64_%d.dll.
 */
static void note_library(struct marker_scan *scan, size_t at)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *dot = scan->window.data + at, *start = dot, *end = dot + (dot[1] == 's' ? 3 : 4);

    while (start > scan->window.data && dot - start < BEHIND && start[-1]
           && strchr(ALPHANUMERIC "_-%{}", start[-1]))
        start--;
    while (end - dot < AHEAD && *end && strchr(DIGITS ".", *end))
        end++;

    const char *stem = start + (text_starts(start, "lib") ? 3 : 0);
    if (!strchr("achn", *stem) || scan->found->libraries.count == MAX_LIBRARIES)
        return;

    const char *name = text_slice(&scratch, start, (size_t)(end - start));
    if (library_named(&scratch, name, (struct dotted){0}).accelerator
        && !strings_contain(scan->found->libraries, name))
        PUSH(scan->arena, scan->found->libraries, text_copy(scan->arena, name));
}

/* The magic and a count; then for each entry its offset, its size, the size of its id, and the id,
 * such as hipv4-amdgcn-amd-amdhsa--gfx90a. */
static enum hip_bundle_kind read_plain_bundle(struct arena *arena, struct chunk bundle,
                                              struct strings *targets)
{
    size_t at = strlen(HIP_BUNDLE_MAGIC) + 8;
    uint64_t count = bundle.size >= at ? payload_number(bundle.bytes, at - 8, 8) : 0;

    if (!chunk_starts(bundle, HIP_BUNDLE_MAGIC) || !count || count > MAX_ENTRIES)
        return HIP_BUNDLE_STRAY;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t size =
            bundle.size - at >= ENTRY_FIELDS_SIZE ? payload_number(bundle.bytes, at + 16, 8) : 0;
        at += ENTRY_FIELDS_SIZE;
        if (!size || size > MAX_ID_SIZE || size > bundle.size - at)
            return i ? HIP_BUNDLE_DAMAGED : HIP_BUNDLE_STRAY;

        const char *id = text_slice(arena, (const char *)bundle.bytes + at, size),
                   *target = strstr(id, "-gfx");
        /* Others are for the host, or are SPIR-V. */
        if (target && !text_starts(id, "host-") && gfx_spell(arena, target + 1)
            && !gfx_parse(arena, target + 1, targets))
            return HIP_BUNDLE_DAMAGED;
        at += size;
    }
    return HIP_BUNDLE_SOUND;
}

/* The magic, a version and a method; then sizes and a hash, which grew from version to version. */
static enum hip_bundle_kind read_packed_bundle(struct arena *arena, struct chunk start,
                                               struct strings *targets)
{
    enum { METHOD_ZLIB, METHOD_ZSTD, LONGEST_HEADER = 32 };
    static const size_t header_sizes[] = {[1] = 20, [2] = 24, [3] = LONGEST_HEADER};
    uint64_t version = start.size > LONGEST_HEADER ? payload_number(start.bytes, 4, 2) : 0;

    if (!version || version >= COUNT_OF(header_sizes)
        || payload_number(start.bytes, 6, 2) > METHOD_ZSTD)
        return HIP_BUNDLE_STRAY;

    bool is_zstd = payload_number(start.bytes, 6, 2) == METHOD_ZSTD;
    struct chunk packed = {start.bytes + header_sizes[version], start.size - header_sizes[version]};
    if (!chunk_starts(packed, is_zstd ? "\x28\xB5\x2F\xFD" : "\x78"))
        return HIP_BUNDLE_STRAY;

    unsigned char *listing = arena_alloc(arena, LISTING_SIZE);
    size_t size =
        payload_unpack_start(is_zstd ? PAYLOAD_ZSTD : PAYLOAD_ZLIB, packed, listing, LISTING_SIZE);
    return read_plain_bundle(arena, (struct chunk){listing, size}, targets) == HIP_BUNDLE_SOUND
               ? HIP_BUNDLE_SOUND
               : HIP_BUNDLE_DAMAGED;
}

static void note_bundle(struct marker_scan *scan, size_t at)
{
    AUTO_ARENA struct arena scratch = {0};
    struct markers *found = scan->found;
    struct chunk start = {(unsigned char *)scan->window.data + at, scan->window.size - at};
    struct strings targets = {0}; /* a sound bundle may have none */

    start.size = start.size < PAYLOAD_PREFIX_SIZE ? start.size : PAYLOAD_PREFIX_SIZE;
    /* By then it is clear what most of them are for. */
    if (scan->bundles == MAX_BUNDLES)
        return;

    enum hip_bundle_kind kind = chunk_starts(start, HIP_BUNDLE_PACKED_MAGIC)
                                    ? read_packed_bundle(&scratch, start, &targets)
                                    : read_plain_bundle(&scratch, start, &targets);
    scan->bundles += kind != HIP_BUNDLE_STRAY;
    if (kind == HIP_BUNDLE_DAMAGED)
        found->fault = "a bundle of AMD's GPU code is malformed";
    if (kind != HIP_BUNDLE_SOUND || !targets.count)
        return;

    const char *list = strings_join(&scratch, targets, ",");
    EACH(group, found->gfx) {
        if (text_equal(group->targets, list)) {
            group->bundles++;
            return;
        }
    }
    if (found->gfx.count < MAX_GROUPS)
        PUSH(scan->arena, found->gfx, {text_copy(scan->arena, list), 1});
}

static const struct mark {
    const char *text;
    size_t reach; /* how many bytes from its start are needed */
    void (*note)(struct marker_scan *scan, size_t at);
    bool is_early; /* it counts only within EARLY_SIZE */
} marks[] = {
    /* Those with the same first byte stand together, and share its comparison. */
    {HIP_BUNDLE_MAGIC, PAYLOAD_PREFIX_SIZE, note_bundle, false},
    {"PyInit_", AHEAD, note_module, false},
    {"ModuleLoadData", AHEAD, note_loader, true},
    {HIP_BUNDLE_PACKED_MAGIC, PAYLOAD_PREFIX_SIZE, note_bundle, false},
    {"CUDA driver version is insufficient", AHEAD, note_runtime, false},
    {TOOLS_RELEASE, AHEAD, note_assembler, false},
    {"CompileProgram", AHEAD, note_compiler, true},
    {"CPU", AHEAD, note_cpu, false},
    {"@triton.jit", AHEAD, note_triton, true},
    {PTX_TARGET, AHEAD, note_ptx, true},
    {".so", AHEAD, note_library, false},
    {".dll", AHEAD, note_library, false},
    {" too ", AHEAD, note_refusal, true},
};

typedef char block __attribute__((vector_size(16)));

/* How many of the next 16 places start no mark, by its first and third byte. A memmem for each mark
 * would take longer than inflating does. */
static inline __attribute__((always_inline)) size_t places_without_mark(const char *bytes,
                                                                        bool is_early)
{
    block first, third, thirds = {0}, hits = {0};
    uint64_t halves[2];
    size_t count = 0;

    memcpy(&first, bytes, sizeof first);
    memcpy(&third, bytes + 2, sizeof third);
#pragma GCC unroll 16
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (is_early || !marks[i].is_early)
            thirds |= (block)(third == marks[i].text[2]);
        if (i + 1 < COUNT_OF(marks) && marks[i + 1].text[0] == marks[i].text[0])
            continue;
        hits |= (block)(first == marks[i].text[0]) & thirds;
        thirds = (block){0};
    }
    memcpy(halves, &hits, sizeof halves);
    if (!(halves[0] | halves[1]))
        return sizeof(block);
    while (!hits[count])
        count++;
    return count;
}

static size_t places_to_skip(const struct marker_scan *scan, size_t at)
{
    const char *bytes = scan->window.data + at;
    size_t count = 0, step = sizeof(block);

    while (step == sizeof(block) && at + count + AHEAD + sizeof(block) <= scan->window.size) {
        if (scan->offset + at < EARLY_SIZE)
            step = places_without_mark(bytes + count, true);
        else
            step = places_without_mark(bytes + count, false);
        count += step;
    }
    return count;
}

/* False if a mark there takes more bytes than have come. The window ends in a NUL. */
static bool look_at(struct marker_scan *scan, size_t at, bool is_last)
{
    const char *text = scan->window.data + at;

    EACH_OF(mark, marks) {
        if (*text != *mark->text || !text_starts(text, mark->text)
            || (mark->is_early && scan->offset + at >= EARLY_SIZE))
            continue;
        if (!is_last && scan->window.size - at < mark->reach)
            return false;
        mark->note(scan, at);
    }
    return true;
}

static void look_through(struct marker_scan *scan, bool is_last)
{
    size_t size = scan->window.size,
           end = is_last        ? size
                 : size > AHEAD ? size - AHEAD
                                : 0,
           at = scan->next;

    while (at < end) {
        size_t clear = places_to_skip(scan, at);
        if (clear)
            at += clear;
        else if (look_at(scan, at, is_last))
            at++;
        else
            break;
    }
    scan->next = at;
}

struct marker_scan *marker_scan_start(struct arena *scratch, struct arena *arena,
                                      struct markers *found)
{
    return ARENA_MAKE(scratch, struct marker_scan, .arena = arena, .found = found,
                      .window = {.arena = scratch});
}

void marker_scan_add(struct marker_scan *scan, struct chunk chunk)
{
    struct buffer *window = &scan->window;

    buffer_add_bytes(window, chunk.bytes, chunk.size);
    look_through(scan, false);

    size_t done = scan->next > BEHIND ? scan->next - BEHIND : 0;
    window->size -= done;
    scan->next -= done;
    scan->offset += done;
    memmove(window->data, window->data + done, window->size + 1);
}

void marker_scan_finish(struct marker_scan *scan)
{
    look_through(scan, true);
}
