/* The facts of a part come from the same rules as those of a whole wheel. They get a scan that is
 * marked incomplete, so that none concludes from absence, in which a library that was not read has
 * only its name. Then all is dropped that an unread member could overturn. */
#include "inspect/part.h"

#include "inspect/build_files.h"
#include "inspect/elf_start.h"
#include "inspect/member_names.h"
#include "inspect/naming.h"
#include "pkg/evidence.h"
#include "pkg/torch.h"
#include "pkg/variant.h"

enum { MAX_LIBRARIES = 6, MAX_LIBRARIES_WITHOUT_SIGN = 2, MAX_BUILD_FILES = 16 };
enum { PE_HEADERS = 4 * KIB };

/* Up to 2.7 it has the flag for the C++ ABI, which the whole wheel shows by its symbols. */
#define TORCH_CONFIG "torch/share/cmake/Torch/TorchConfig.cmake"

struct part {
    struct wheel *wheel;
    struct member_names names;
    bool is_configured; /* a build file names its accelerator */
    size_t unread_libraries;
    uint64_t budget; /* of packed bytes that may yet be read in search of a sign */
};

static bool is_text_to_read(const struct member *member)
{
    const char *info = strstr(member->path, ".dist-info/"), *slash = strchr(member->path, '/');

    if (info && info < slash)
        return text_is_one_of(slash + 1, "METADATA WHEEL " VARIANT_DOCUMENT);
    return build_files_include(member->path, member->size);
}

void part_ask_for_texts(const struct zipfile *zipfile)
{
    size_t count = 0;

    EACH(member, *zipfile)
        if (is_text_to_read(member) && count++ < 2 * MAX_BUILD_FILES)
            zipfile_ask(zipfile, member, UINT64_MAX);
}

static bool add_build_file(struct part *part, const struct member *member, struct error *err)
{
    struct wheel *wheel = part->wheel;
    struct buffer text = {.arena = wheel->arena};

    if (!zipfile_unpack(wheel->zipfile, member, buffer_as_sink(&text), err))
        return false;
    PUSH(wheel->arena, wheel->scan, {member->path, member->size, .build_file = buffer_text(&text)});
    part->is_configured |=
        build_files_read(wheel->arena, member->path, text.data).accelerator != ACCELERATOR_UNKNOWN;
    return true;
}

/* Any library may be a module that does without torch, and so make torch optional. */
static bool scan_directory(struct part *part, struct error *err)
{
    struct wheel *wheel = part->wheel;
    struct platform platform = platform_parse(wheel->package->name.platform.items[0]);
    size_t build_files = 0;

    EACH(member, *wheel->zipfile) {
        if (member_names_kind(member) == MEMBER_LIBRARY) {
            PUSH(wheel->arena, wheel->scan,
                 {.path = member->path,
                  .size = member->size,
                  .binary = {.system = platform.system, .arches = platform.arches},
                  .markers.is_module = true});
            part->unread_libraries += !wheel_is_vendors(&wheel->scan.items[wheel->scan.count - 1]);
        } else if (build_files_include(member->path, member->size)) {
            if (++build_files > MAX_BUILD_FILES)
                return FAIL(err, ERROR_TOO_LARGE, "the wheel has too many build files");
            if (!add_build_file(part, member, err))
                return false;
        }
    }
    /* In a wheel for all platforms, what is opaque is data, or a launcher such as pip's. */
    wheel->scan.complete =
        !part->names.may_have_code
        || (platform.system == SYSTEM_ANY && !part->names.has_code && !part->names.has_gpu_sign);
    return true;
}

static void keep_binary(struct arena *arena, struct binary read, struct finding *finding)
{
    finding->torch = torch_use_of(arena, &read);
    finding->binary = (struct binary){read.system, read.arches, .has_imports = read.has_imports};
    EACH(need, read.needs)
        PUSH(arena, finding->binary.needs, {.name = text_copy(arena, need->name)});
}

static bool holds_gpu_code(struct chunk bytes)
{
    AUTO_ARENA struct arena scratch = {0};
    struct finding found = {0};
    struct fatbin_scan *fatbins = fatbin_scan_start(&scratch, &scratch, &found.fatbins);
    struct marker_scan *markers = marker_scan_start(&scratch, &scratch, &found.markers);

    fatbin_scan_add(fatbins, bytes);
    fatbin_scan_finish(fatbins);
    marker_scan_add(markers, bytes);
    marker_scan_finish(markers);
    return found.fatbins.kernels.count || found.markers.gfx.count || found.markers.has_runtime;
}

/* A DLL starts with the names of its sections, cut to eight letters. */
static bool names_gpu_section(struct chunk bytes)
{
    size_t size = bytes.size < PE_HEADERS ? bytes.size : PE_HEADERS;

    return memmem(bytes.bytes, size, ".nv_fatb", 8) || memmem(bytes.bytes, size, ".hip_fat", 8);
}

/* Reads in steps of fixed sizes, so that the result does not depend on what else is at hand. Only a
 * sign is worth a second step. */
static void read_library(struct part *part, struct finding *finding, const struct member *member,
                         uint64_t step)
{
    enum { GROWTH = 4, STEPS = 2 };
    struct wheel *wheel = part->wheel;

    for (int steps = 0; steps < STEPS && zipfile_ask(wheel->zipfile, member, step); steps++) {
        AUTO_ARENA struct arena scratch = {0};
        struct buffer unpacked = {.arena = &scratch};
        zipfile_unpack_start(wheel->zipfile, member, step, 16 * MIB, &unpacked);

        struct chunk bytes = {(const unsigned char *)buffer_text(&unpacked), unpacked.size};
        struct elf_start start = elf_start_read(&scratch, finding->path, bytes);
        if (start.has_gpu_sign || names_gpu_section(bytes) || (bytes.size && holds_gpu_code(bytes)))
            part->names.has_gpu_sign = true;
        if (start.binary.arches) {
            keep_binary(wheel->arena, start.binary, finding);
            part->unread_libraries--;
        }
        if (!start.is_cut_short || !part->names.has_gpu_sign)
            return;
        step *= GROWTH;
    }
}

/* While a sign is looked for, a library that fits the budget is read whole. Otherwise, only ELF has
 * its tables at the start, and a DLL its sections. */
static uint64_t first_step(struct part *part, const struct member *member)
{
    enum { SHARE = 128, LEAST = 32 * KIB, MOST = 256 * KIB };
    uint64_t step = member->packed_size / SHARE;

    if (step < LEAST)
        step = LEAST;
    if (step > MOST)
        step = MOST;
    if (!strstr(text_base_name(member->path), ".so"))
        step = 0;
    if (part->names.has_gpu_sign)
        return step;
    if (text_ends(member->path, ".dll") || text_ends(member->path, ".pyd"))
        step = PE_HEADERS;
    if (member->packed_size <= part->budget)
        step = member->packed_size;
    if (step > part->budget)
        return 0;
    part->budget -= step;
    return step;
}

static int compare_sizes(const void *left, const void *right)
{
    const struct finding *const *one = left, *const *other = right;
    int order = COMPARE((*other)->size, (*one)->size);

    return order ? order : strcmp((*one)->path, (*other)->path);
}

/* auditwheel has moved the tables of those that it copied into NAME.libs. */
static void read_largest_libraries(struct part *part)
{
    enum { BUDGET_SHARE = 100, LEAST_BUDGET = 64 * KIB };
    struct wheel *wheel = part->wheel;
    struct LIST_OF(struct finding *) own = {0};
    size_t count = 0;

    EACH(member, *wheel->zipfile)
        part->budget += member->packed_size / BUDGET_SHARE;
    if (part->budget < LEAST_BUDGET)
        part->budget = LEAST_BUDGET;
    EACH(finding, wheel->scan)
        if (!finding->build_file && !strstr(finding->path, ".libs/") && !wheel_is_vendors(finding))
            PUSH(wheel->arena, own, finding);
    SORT(own, compare_sizes);
    EACH(finding, own) {
        if (count >= (part->names.has_gpu_sign ? MAX_LIBRARIES : MAX_LIBRARIES_WITHOUT_SIGN))
            return;

        const struct member *member = zipfile_find(wheel->zipfile, (*finding)->path);
        uint64_t step = first_step(part, member);
        count++;
        if (step)
            read_library(part, *finding, member, step);
    }
}

static bool is_several(unsigned makers)
{
    return makers & (makers - 1);
}

static bool is_torch(const struct wheel *wheel)
{
    return text_equal(wheel->package->name.project, TORCH_PROJECT);
}

static bool offer_torch_abi(struct wheel *wheel, struct error *err)
{
    const struct member *config = zipfile_find(wheel->zipfile, TORCH_CONFIG);
    const struct filename *name = &wheel->package->name;
    struct buffer text = {.arena = wheel->arena};

    if (!config || platform_tags_system(name->platform) != SYSTEM_LINUX)
        return true;
    if (dotted_compare(dotted_minor(version_text(wheel->arena, &name->version)),
                       dotted_parse("2.8"))
        >= 0) {
        wheel_offer(wheel, TORCH_ABI_LABEL, "true", SAID("source.version"));
        return true;
    }
    if (!zipfile_ask(wheel->zipfile, config, UINT64_MAX))
        return true;
    if (!zipfile_unpack_whole(wheel->zipfile, config, MIB, &text, err))
        return false;
    if (strstr(buffer_text(&text), "-D_GLIBCXX_USE_CXX11_ABI=0"))
        wheel_offer(wheel, TORCH_ABI_LABEL, "false", TORCH_CONFIG);
    else if (strstr(text.data, "-D_GLIBCXX_USE_CXX11_ABI=1"))
        wheel_offer(wheel, TORCH_ABI_LABEL, "true", TORCH_CONFIG);
    return true;
}

static void drop(struct wheel *wheel, const char *keys)
{
    EACH_PIECE(key, wheel->arena, keys, " ")
        facts_remove(&wheel->package->facts, key);
}

/* Returns whether the rest settles its verdicts. Only torch builds all its kernels by one list. */
static bool drop_unsure(const struct part *part)
{
    struct wheel *wheel = part->wheel;
    struct facts *facts = &wheel->package->facts;
    enum accelerator maker = facts_accelerator(*facts);
    bool has_list = is_torch(wheel) && wheel->configured.tells_ptx;

    drop(wheel, "needs");
    if (!has_list)
        drop(wheel, "sass ptx gfx");
    if (part->unread_libraries && !facts_say(*facts, "torch.imports", "c++"))
        drop(wheel, "torch.imports");
    if (!part->is_configured && part->names.has_choice)
        drop(wheel, "cuda cuda.traced cudnn rocm without_gpu");
    if (!part->is_configured && maker && part->names.makers & ~(1U << maker))
        drop(wheel, "accelerator accelerators linked.accelerator linked.cuda without_gpu");
    /* The part must not know less than the file's name alone. */
    naming_offer_facts(wheel->arena, wheel->package, wheel->dropped_local);
    *facts = evidence_settle(wheel->arena, &(struct evidence){.read = *facts}, NULL);
    return has_list && facts_get(*facts, "sass") && facts_get(*facts, CUDA_KEY);
}

bool part_facts_have_sign(struct facts facts)
{
    return facts_serve_gpu(facts) || facts_get(facts, "torch_requires")
           || facts_get(facts, "torch.imports");
}

static bool metadata_has_sign(const struct wheel *wheel)
{
    struct package package = *wheel->package;
    struct wheel alone = {.arena = wheel->arena, .package = &package};

    package.facts = (struct facts){0};
    package.warnings = (struct strings){0};
    requirement_facts_offer(&alone);
    naming_offer_facts(wheel->arena, &package, wheel->dropped_local);
    torch_facts_offer(&alone);
    return part_facts_have_sign(package.facts);
}

/* It may only open the driver, or have tables that patchelf has moved. */
static bool is_described_for_gpu(const struct part *part)
{
    const char *texts[] = {part->wheel->about.summary, part->wheel->about.text};

    EACH_OF(text, texts)
        if (part->names.has_code && *text && (strstr(*text, "CUDA") || strstr(*text, "ROCm")))
            return true;
    return false;
}

bool part_settle(struct wheel *wheel, enum inspect_depth depth, bool *has_gpu_sign,
                 struct error *err)
{
    struct package *package = wheel->package;
    struct part part = {wheel, .names = member_names_read(wheel->zipfile)};
    size_t warnings = package->warnings.count;

    part.names.has_gpu_sign |= metadata_has_sign(wheel) || is_described_for_gpu(&part);
    if (!scan_directory(&part, err) || (is_torch(wheel) && !offer_torch_abi(wheel, err)))
        return false;
    /* Where it chooses among its libraries, a few of them prove nothing but a sign. */
    bool chooses = part.names.has_choice || is_several(part.names.makers);
    if (depth == DEPTH_SYMBOLS && !is_torch(wheel) && !(chooses && part.names.has_gpu_sign))
        read_largest_libraries(&part);
    EACH(finding, wheel->scan)
        if (chooses)
            finding->binary.needs.count = 0;
    wheel_facts_settle(wheel);
    *has_gpu_sign = part.names.has_gpu_sign || part_facts_have_sign(package->facts);
    if (wheel->scan.complete)
        return true;
    if (!drop_unsure(&part))
        facts_set(wheel->arena, &package->facts,
                  (struct fact){"unread", depth == DEPTH_SYMBOLS ? "symbols" : "directory", ""});
    package->warnings.count = warnings;
    return true;
}
