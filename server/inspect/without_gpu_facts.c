/* Whether a GPU build works on a machine without one. Where nothing tells, the fact stays unknown.
 */
#include "compat/torch_builds.h"
#include "inspect/wheel_facts.h"
#include "pkg/name_facts.h"

enum { MAX_LOADED = 256 };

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
                    || text_is_one_of(library.stem, "cuda nvcuda")))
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

static void offer_by_binaries(struct wheel *wheel, const struct finding *lead, bool has_modules)
{
    struct outside outside = outside_of(wheel, lead);
    bool is_loaded = is_always_loaded(wheel, lead), is_plug_in = !is_loaded && has_modules;

    if (outside.of_gpu && is_loaded)
        wheel_offer(wheel, "without_gpu", "no",
                    SAY(wheel->arena, "source.linked", outside.of_gpu, text_base_name(lead->path)));
    /* Nothing tells torchvision, which has code for the CPU too, from FlashAttention. */
    else if (!torch_is_extension(wheel->package)
             && (is_plug_in || (!outside.of_gpu && !outside.of_toolkit)))
        wheel_offer(wheel, "without_gpu", "yes", SAID("source.no-driver-link"));
}

void without_gpu_facts_offer(struct wheel *wheel)
{
    const struct package *package = wheel->package;
    const struct finding *largest = NULL;
    bool has_modules = false;

    EACH(finding, wheel->scan) {
        if (!finding->binary.arches || wheel_is_vendors(finding))
            continue;
        has_modules |= finding->markers.is_module;
        largest = !largest || finding->size > largest->size ? finding : largest;
    }
    if (!largest && wheel->scan.complete)
        wheel_offer(wheel, "binaries", "none", "");
    if (!facts_serve_gpu(package->facts))
        return;
    if (facts_list_has(package->facts, "alternatives", "cpu"))
        wheel_offer(wheel, "without_gpu", "yes",
                    facts_find(package->facts, "alternatives")->source);
    else if (name_facts_project_says_cuda(package->name.project))
        wheel_offer(wheel, "without_gpu", "no", SAID("source.gpu-name"));
    else if (largest && wheel->scan.complete)
        offer_by_binaries(wheel, wheel->lead ? wheel->lead : largest, has_modules);
}
