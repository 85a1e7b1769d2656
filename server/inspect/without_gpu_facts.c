/* Whether a GPU build works on a machine without one. Where nothing tells, the fact stays unknown.
 */
#include "compat/project_notes.h"
#include "compat/torch_builds.h"
#include "inspect/wheel_facts.h"
#include "pkg/name.h"
#include "pkg/name_facts.h"

enum { MAX_LOADED = 256, MAX_LOOKED_AT = 64 };

static bool is_named(const struct finding *finding, const char *name)
{
    return text_equal(text_base_name(finding->path), text_base_name(name))
           || text_equal(finding->binary.own_name, name);
}

/* The first library that loading the member takes from outside the wheel, of each kind. */
struct outside {
    const char *of_gpu, *of_toolkit;
};

static struct outside outside_of(struct wheel *wheel, const struct finding *member)
{
    struct LIST_OF(const struct finding *) loaded = {0};
    struct strings seen = {0};
    struct outside outside = {0};

    PUSH(wheel->arena, loaded, member);
    for (size_t i = 0; i < loaded.count; i++) {
        EACH(need, loaded.items[i]->binary.needs) {
            if (strings_contain(seen, need->name) || seen.count == MAX_LOADED)
                continue;
            PUSH(wheel->arena, seen, need->name);

            struct library library = library_named(wheel->arena, need->name, (struct dotted){0});
            EACH(other, wheel->scan)
                if (is_named(other, need->name) && loaded.count < MAX_LOADED)
                    PUSH(wheel->arena, loaded, other);
            if (wheel_bundles(wheel, need->name))
                continue;
            if (!outside.of_gpu && library.accelerator
                && (library.accelerator == ACCELERATOR_ROCM
                    || text_is_one_of(library.stem, "cuda nvcuda nvinfer")))
                outside.of_gpu = text_base_name(need->name);
            if (!outside.of_gpu && text_equal(library.stem, "ze_loader"))
                outside.of_gpu = text_base_name(need->name);
            if (!outside.of_toolkit && library.group == LIBRARY_CUDA)
                outside.of_toolkit = need->name;
        }
    }
    return outside;
}

/* Otherwise it is a plug-in, or is opened by Python code. */
static bool is_always_loaded(const struct wheel *wheel, const struct finding *member)
{
    EACH(finding, wheel->scan)
        EACH(need, finding->binary.needs)
            if (is_named(member, need->name))
                return true;
    return member->markers.is_module;
}

/* Such a wheel tries each maker's module, and so survives one that does not load. */
static bool has_two_makers(const struct wheel *wheel)
{
    return facts_get(wheel->package->facts, "accelerators");
}

static bool links_torch_for_gpu(const struct finding *finding)
{
    EACH(need, finding->binary.needs)
        if (library_is_torchs(need->name) && strstr(need->name, "_cuda"))
            return true;
    return false;
}

/* The wheel's own binaries. */
struct binaries {
    const struct finding *largest, *largest_module, *largest_with_torch, *one_needing_gpu;
    size_t count, needing_gpu;
    uint64_t size, gpu_code_size;
    bool module_needs_gpu, links_torch_for_gpu;
};

static struct binaries binaries_of(struct wheel *wheel)
{
    struct binaries own = {0};
    bool is_for_gpu = facts_serve_gpu(wheel->package->facts);

    EACH(finding, wheel->scan) {
        if (!finding->binary.arches || wheel_is_vendors(finding))
            continue;

        bool is_module = finding->markers.is_module,
             needs_gpu =
                 is_for_gpu && own.count < MAX_LOOKED_AT && outside_of(wheel, finding).of_gpu;
        own.count++;
        own.size += finding->size;
        own.gpu_code_size += finding->fatbins.size;
        own.links_torch_for_gpu |= links_torch_for_gpu(finding);
        own.needing_gpu += needs_gpu;
        if (needs_gpu)
            own.one_needing_gpu = finding;
        own.module_needs_gpu |= is_module && needs_gpu;
        if (!own.largest || finding->size > own.largest->size)
            own.largest = finding;
        if (is_module && (!own.largest_module || finding->size > own.largest_module->size))
            own.largest_module = finding;
        if (wheel_links_torch(wheel, finding)
            && (!own.largest_with_torch || finding->size > own.largest_with_torch->size))
            own.largest_with_torch = finding;
    }
    return own;
}

static bool mentions(const char *text, const char *word)
{
    return text && strcasestr(text, word);
}

static bool speaks_of_cpu(const struct wheel *wheel)
{
    return mentions(wheel->about.summary, "cpu") || mentions(wheel->about.text, "cpu");
}

static bool says_gpu_is_optional(const struct wheel *wheel)
{
    static const char *const words[] = {"does not require a GPU", "doesn't require a GPU",
                                        "no GPU is required", "GPU is not required"};
    AUTO_ARENA struct arena scratch = {0};
    const char *whole = wheel->about.text ? wheel->about.text : "",
               *text =
                   text_one_line(&scratch, text_slice(&scratch, whole, strnlen(whole, 128 * KIB)));

    EACH_OF(word, words)
        if (mentions(text, *word))
            return true;
    return false;
}

static bool has_general_summary(const struct wheel *wheel)
{
    const char *summary = wheel->about.summary;

    return summary && !mentions(summary, "gpu") && !mentions(summary, "cuda")
           && !mentions(summary, "nvidia");
}

/* By its metadata, may it be the GPU build of a program that is not about GPUs? */
static bool is_general_program(const struct wheel *wheel)
{
    return has_general_summary(wheel) && !torch_is_extension(wheel->package);
}

/* Such a program may require torch for its Python code alone. So do libraries of kernels. */
static bool has_torch_aside(const struct wheel *wheel, struct binaries own)
{
    return !own.largest_with_torch && wheel->lead && wheel->lead->markers.is_module
           && !own.needing_gpu && !wheel->required.source && has_general_summary(wheel)
           && !mentions(wheel->about.summary, "kernel") && speaks_of_cpu(wheel);
}

/* An extension's CUDA build mostly keeps the code of its CPU build, if it has one. */
static bool is_for_gpu_by_name(const struct wheel *wheel)
{
    const char *project = wheel->package->name.project;
    bool may_be_extension =
        !wheel->scan.complete || (wheel->lead && wheel_links_torch(wheel, wheel->lead));

    return (name_facts_project_says_cuda(project) || text_starts(project, "rocm-"))
           && !(may_be_extension && speaks_of_cpu(wheel));
}

/* An extension whose main library computes with OpenMP, and links only torch's CPU libraries. */
static bool computes_on_cpu(struct wheel *wheel, struct binaries own)
{
    const struct finding *main = own.largest_with_torch;

    if (wheel->lead || own.needing_gpu || !main || links_torch_for_gpu(main)
        || outside_of(wheel, main).of_toolkit)
        return false;
    EACH(need, main->binary.needs)
        if (name_glob_matches("libgomp*,libomp*,libiomp5*", text_base_name(need->name)))
            return true;
    return false;
}

/* The driver, if the wheel is NVIDIA's and for GPUs, and its module only calls on one; or NULL. */
static const char *driver_of_front_end(struct wheel *wheel, struct binaries own)
{
    if (!text_starts(wheel->package->name.project, "nvidia-") || wheel->lead || !own.largest_module
        || !wheel->required.source || !mentions(wheel->about.summary, "gpu") || speaks_of_cpu(wheel)
        || project_notes_of(&wheel->package->name).supports_torch)
        return NULL;
    EACH_STRING(name, own.largest_module->markers.libraries)
        if (text_is_one_of(library_named(wheel->arena, name, (struct dotted){0}).stem,
                           "cuda nvcuda"))
            return name;
    return NULL;
}

static bool offers_cpu_device(const struct wheel *wheel, struct binaries own)
{
    return wheel->lead && wheel->lead->markers.is_module && wheel->lead->markers.has_cpu_switch
           && !own.needing_gpu;
}

/* Is there any Python to speak of, or a sign of code for the CPU? */
static bool has_more_than_binaries(const struct wheel *wheel, struct binaries own)
{
    enum { SHARE = 100 };
    uint64_t python = 0;

    EACH(member, *wheel->zipfile) {
        if (mentions(member->path, "cpu"))
            return true;
        if (text_ends(member->path, ".py"))
            python += member->size;
    }
    return python > own.size / SHARE || speaks_of_cpu(wheel);
}

/* An extension may be nothing but kernels, or have a few beside its real work. Between those,
 * nothing tells. */
static void offer_by_share(struct wheel *wheel, struct binaries own)
{
    enum { FEW = 5, NEARLY_ALL = 90 };
    uint64_t percent = 100 * own.gpu_code_size / own.size;
    const char *source = SAY(wheel->arena, "source.gpu-share", PRINTED("%d", (int)percent));

    if (percent >= NEARLY_ALL && !has_more_than_binaries(wheel, own))
        wheel_offer(wheel, "without_gpu", "no", source);
    else if (percent < FEW && !own.links_torch_for_gpu && !own.needing_gpu
             && facts_say(wheel->package->facts, "torch.imports", "c++")
             && wheel->lead->fatbins.size && wheel_links_torch(wheel, wheel->lead))
        wheel_offer(wheel, "without_gpu", "yes", source);
}

/* Does it look as if its GPU code were only loaded, or only used, on request? */
static bool may_do_without(struct wheel *wheel, const struct finding *lead, struct binaries own)
{
    struct outside outside = outside_of(wheel, lead);

    /* Nothing tells torchvision, which has code for the CPU too, from FlashAttention. */
    if ((torch_is_extension(wheel->package) && !has_torch_aside(wheel, own))
        || (own.module_needs_gpu && !has_two_makers(wheel)))
        return false;
    if (own.largest_module && !is_always_loaded(wheel, lead))
        return true;
    if (outside.of_gpu || outside.of_toolkit)
        return false;
    /* That it would load says little of a wheel that is named for GPUs, or is only their loader. */
    return wheel->configured.opens_libraries
           || (!name_glob_matches("*gpu*,nvidia-*", wheel->package->name.project)
               && (wheel->lead || wheel->has_compiler || (own.largest_module && own.needing_gpu)
                   || !facts_get(wheel->package->facts, "compiles")));
}

/* What follows the name that two backends share: "cpu.so" for libggml-cpu.so beside
 * libggml-cuda.so. NULL if they are no such pair. */
static const char *backend_beside(const struct finding *for_cuda, const struct finding *other)
{
    const char *name = text_base_name(for_cuda->path), *word = strstr(name, "cuda");

    if (!word || word == name || !strchr("-_", word[-1]) || !other->binary.arches
        || other->fatbins.size
        || strncmp(for_cuda->path, other->path, (size_t)(word - for_cuda->path)) != 0)
        return NULL;
    return other->path + (word - for_cuda->path);
}

/* Is CUDA one backend of several? Another must be named for the CPU, unless CUDA's is a plug-in of
 * a program that is not about GPUs. */
static bool has_other_backend(struct wheel *wheel, const struct finding *lead, struct binaries own)
{
    if (own.module_needs_gpu || own.count > MAX_LOOKED_AT)
        return false;
    EACH(for_cuda, wheel->scan) {
        if (!for_cuda->binary.arches || wheel_is_vendors(for_cuda))
            continue;

        bool is_plug_in =
            for_cuda == lead && is_general_program(wheel) && !is_always_loaded(wheel, for_cuda);
        EACH(other, wheel->scan) {
            const char *backend = backend_beside(for_cuda, other);
            if (!backend || strstr(backend, "cuda") || wheel_is_vendors(other))
                continue;

            struct outside outside = outside_of(wheel, other);
            if (!outside.of_gpu && !outside.of_toolkit
                && (name_glob_matches("cpu*,xnnpack*", backend) || is_plug_in))
                return true;
        }
    }
    return false;
}

static void offer_by_binaries(struct wheel *wheel, struct binaries own)
{
    const struct finding *lead = wheel->lead ? wheel->lead : own.largest, *needing = NULL;

    if (own.needing_gpu == own.count
        || (outside_of(wheel, lead).of_gpu && is_always_loaded(wheel, lead)))
        needing = lead;
    /* An extension's main code is mostly in a library that torch loads, and is no module. */
    else if (own.largest_module && !torch_is_extension(wheel->package) && !has_two_makers(wheel)
             && outside_of(wheel, own.largest_module).of_gpu)
        needing = own.largest_module;
    /* NVIDIA's compilers load their runtime as a plug-in, but have no other target. */
    else if (text_starts(wheel->package->name.project, "nvidia-") && !wheel->lead
             && facts_get(wheel->package->facts, "compiles") && !speaks_of_cpu(wheel))
        needing = own.one_needing_gpu;
    if (needing && outside_of(wheel, needing).of_gpu)
        wheel_offer(wheel, "without_gpu", "no",
                    SAY(wheel->arena, "source.linked", outside_of(wheel, needing).of_gpu,
                        text_base_name(needing->path)));
    /* An assembler serves only GPUs. Torch pins its own also where there is none. */
    else if (facts_get(wheel->package->facts, "compiler.cudas") && !wheel->lead
             && !speaks_of_cpu(wheel) && !project_notes_of(&wheel->package->name).supports_torch)
        wheel_offer(wheel, "without_gpu", "no", SAY(wheel->arena, "source.bundled", "ptxas"));
    else if (driver_of_front_end(wheel, own))
        wheel_offer(wheel, "without_gpu", "no",
                    SAY(wheel->arena, "source.opened", driver_of_front_end(wheel, own),
                        text_base_name(own.largest_module->path)));
    else if (has_other_backend(wheel, lead, own) || may_do_without(wheel, lead, own)
             || computes_on_cpu(wheel, own))
        wheel_offer(wheel, "without_gpu", "yes", SAID("source.no-driver-link"));
    else if (wheel->lead && torch_is_extension(wheel->package))
        offer_by_share(wheel, own);
}

void without_gpu_facts_offer(struct wheel *wheel)
{
    const struct package *package = wheel->package;
    struct binaries own = binaries_of(wheel);

    /* Some that require Triton use it only where there is a GPU, as Whisper does. */
    if (!own.count && wheel->scan.complete
        && (!wheel->required.has_triton || wheel->required.source || wheel->is_kernel_sources))
        wheel_offer(wheel, "binaries", "none", "");
    if (!facts_serve_gpu(package->facts))
        return;
    if (facts_list_has(package->facts, "alternatives", "cpu"))
        wheel_offer(wheel, "without_gpu", "yes",
                    facts_find(package->facts, "alternatives")->source);
    else if (says_gpu_is_optional(wheel) && !own.module_needs_gpu && wheel->scan.complete)
        wheel_offer(wheel, "without_gpu", "yes", SAID("source.description"));
    /* What was not read may offer the CPU, and a module that needs a GPU may be optional. */
    else if (says_gpu_is_optional(wheel) || (is_general_program(wheel) && !wheel->scan.complete))
        return;
    else if (is_general_program(wheel) && offers_cpu_device(wheel, own))
        wheel_offer(wheel, "without_gpu", "yes", SAID("source.no-driver-link"));
    else if (is_for_gpu_by_name(wheel))
        wheel_offer(wheel, "without_gpu", "no", SAID("source.gpu-name"));
    else if (own.count && wheel->scan.complete)
        offer_by_binaries(wheel, own);
}
