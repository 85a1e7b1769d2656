/* What a CUDA build takes from an installed toolkit and cuDNN. A static runtime alone proves
 * nothing: CuPy has one, and links cuBLAS. */
#include "compat/cuda_rules.h"
#include "inspect/wheel_facts.h"

struct reliance {
    struct strings bundled;             /* stems of NVIDIA's libraries */
    const struct finding *with_runtime; /* or NULL */
    bool has_binaries, uses_cudnn, names_driver, names_toolkit;
    bool links_runtime, links_others, opens_others; /* that are not bundled */
};

static void note_use(struct reliance *reliance, const char *name, bool is_linked)
{
    AUTO_ARENA struct arena scratch = {0};
    struct library library = library_named(&scratch, name, (struct dotted){0});

    reliance->names_driver |= library.group == LIBRARY_DRIVER;
    if (library.group != LIBRARY_CUDA)
        return;
    reliance->names_toolkit = true;
    if (text_starts(library.stem, "cudnn"))
        reliance->uses_cudnn = true;
    else if (strings_contain(reliance->bundled, library.stem))
        return;
    else if (is_linked)
        *(text_equal(library.stem, "cudart") ? &reliance->links_runtime : &reliance->links_others) =
            true;
    else /* Profilers and direct storage are opened only on request. */
        reliance->opens_others |=
            !text_is_one_of(library.stem, "cudart cupti cufile nvtoolsext nvperf_host");
}

static struct reliance reliance_of(struct wheel *wheel)
{
    struct reliance reliance = {0};

    EACH(finding, wheel->scan)
        if (finding->binary.arches && wheel_is_vendors(finding))
            strings_add(wheel->arena, &reliance.bundled,
                        wheel_library_of(wheel->arena, finding).stem);
    EACH(finding, wheel->scan) {
        /* Torch has loaded its own libraries by the time such a member is. */
        if (!finding->binary.arches || wheel_is_vendors(finding)
            || wheel_links_torch(wheel, finding))
            continue;
        reliance.has_binaries = true;
        if (finding->markers.has_runtime && !reliance.with_runtime)
            reliance.with_runtime = finding;
        EACH(need, finding->binary.needs)
            note_use(&reliance, need->name, true);
        EACH_STRING(name, finding->markers.libraries)
            note_use(&reliance, name, false);
    }
    return reliance;
}

/* The fact "toolkit.need"; NULL where its static or bundled runtime is all that it needs. */
static const char *need_of(const struct wheel *wheel, struct reliance reliance)
{
    bool bundles_runtime = strings_contain(reliance.bundled, "cudart"),
         has_runtime = reliance.with_runtime || bundles_runtime,
         takes_others = reliance.links_others || (reliance.opens_others && !bundles_runtime);

    /* It loads the library that is for torch's CUDA, if there is a torch. */
    if (facts_get(wheel->package->facts, "alternatives"))
        return "unknown";
    if (reliance.links_runtime)
        return facts_get(wheel->package->facts, "compiles") ? "major" : "release";
    /* Its own assembler makes its kernels, and it opens other libraries only on request. */
    if (facts_get(wheel->package->facts, "compiler.cudas") && !reliance.links_others
        && !facts_get(wheel->package->facts, CUDA_KEY))
        return "none";
    if (takes_others)
        return has_runtime ? "major" : "release";
    if (has_runtime)
        return NULL;
    if (wheel->has_compiler || (!reliance.has_binaries && reliance.bundled.count))
        return "none";
    /* JAX opens every library under a name that it builds, and another wheel brings them. */
    if ((reliance.has_binaries || wheel->required.source)
        && dotted_parse(facts_get(wheel->package->facts, CUDA_KEY)).part[0]
               >= CUDA_MINOR_COMPATIBLE)
        return "unknown";
    /* It names the driver, and nothing of the toolkit. */
    if (reliance.names_driver && !reliance.names_toolkit
        && !facts_get(wheel->package->facts, CUDA_KEY) && !facts_get(wheel->package->facts, "sass"))
        return "driver";
    return NULL;
}

void toolkit_facts_offer(struct wheel *wheel)
{
    if (!facts_serve(wheel->package->facts, ACCELERATOR_CUDA))
        return;
    if (wheel->required.has_libraries)
        wheel_offer(wheel, "toolkit.need", "none", wheel->required.source);
    else if (wheel->configured.opens_libraries)
        wheel_offer(wheel, "toolkit.need", "release", SAID("source.links"));
    if (!wheel->scan.complete || wheel->configured.opens_libraries)
        return;

    struct reliance reliance = reliance_of(wheel);
    const char *need = need_of(wheel, reliance);
    if (reliance.has_binaries && !reliance.uses_cudnn)
        wheel_offer(wheel, "cudnn.unused", "yes", SAID("source.links"));
    if (wheel->required.has_libraries)
        return;
    if (need)
        wheel_offer(wheel, "toolkit.need", need, SAID("source.links"));
    else if (reliance.with_runtime)
        wheel_brings(
            wheel, "cuda",
            SAY(wheel->arena, "source.static", text_base_name(reliance.with_runtime->path)));
}
