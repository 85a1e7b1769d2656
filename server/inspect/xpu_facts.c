/* Builds for Intel's GPUs, by what they link and require. Their kernels are not read.
 *
 * SYCL runs on CPUs too, and many a CPU build has a part for it. So a wheel that is not named for
 * Intel's GPUs, and loads without oneAPI, only uses them where there are any. */
#include "compat/torch_builds.h"
#include "inspect/wheel_facts.h"
#include "pkg/name.h"

#define SYCL_WHEELS "intel-sycl-rt,dpcpp-cpp-rt,onemkl-sycl-*,pytorch-triton-xpu,triton-xpu"
/* Intel's runtime has adapters for Level Zero, and CPU builds require it too. */
#define RUNTIME_WHEELS "intel-openmp,intel-cmplr-*,intel-opencl-rt,intel-fortran-rt,umf,tcmlib"

struct signs {
    const char *source;
    bool brings_sycl, has_plain_module, is_for_torch;
};

static void read_links(struct wheel *wheel, const struct finding *finding, struct signs *signs)
{
    bool is_plain = true;

    EACH(need, finding->binary.needs) {
        if (!library_is_intels(need->name))
            continue;

        is_plain = false;
        signs->brings_sycl |= wheel_bundles(wheel, need->name);
        signs->is_for_torch |= library_is_torchs(need->name);
        if (!signs->source)
            signs->source = SAY(wheel->arena, "source.linked", text_base_name(need->name),
                                text_base_name(finding->path));
    }
    signs->has_plain_module |= is_plain && finding->markers.is_module;
}

static void read_requirement(struct wheel *wheel, const char *line, struct signs *signs)
{
    AUTO_ARENA struct arena scratch = {0};
    struct requirement requirement;

    if (!wheel_requirement(wheel, &scratch, line, &requirement) || requirement.optional
        || !name_glob_matches(SYCL_WHEELS, requirement.project))
        return;
    signs->brings_sycl = true;
    signs->is_for_torch |= text_ends(requirement.project, XPU_KEY);
    if (!signs->source)
        signs->source = wheel_requirement_source(wheel, &requirement);
}

void xpu_facts_offer(struct wheel *wheel)
{
    const struct package *package = wheel->package;
    enum accelerator known = facts_accelerator(package->facts);
    struct signs signs = {0};

    if (known == ACCELERATOR_NONE || known == ACCELERATOR_XPU
        || facts_get(package->facts, "alternatives")
        || name_glob_matches(RUNTIME_WHEELS, package->name.project))
        return;
    EACH(finding, wheel->scan)
        read_links(wheel, finding, &signs);
    EACH_STRING(line, package->requires_dist)
        read_requirement(wheel, line, &signs);
    if (!signs.source)
        return;
    wheel_serves(wheel, ACCELERATOR_XPU, signs.source);
    if (!known && !signs.is_for_torch && !torch_is_extension(package)
        && !text_equal(package->name.project, TORCH_PROJECT)
        && (signs.brings_sycl || signs.has_plain_module))
        wheel_hint(wheel, "xpu.optional", "yes", signs.source);
}
