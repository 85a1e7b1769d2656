/* Facts from the wheels for CUDA that a wheel requires, or is itself. */
#include "compat/project_notes.h"
#include "inspect/wheel_facts.h"
#include "pkg/name.h"
#include "pkg/specifier.h"

/* Since CUDA 13 these go without a suffix such as -cu12. */
#define LIBRARIES                                                                                  \
    "cuda-toolkit nvidia-cuda-runtime nvidia-cuda-nvrtc nvidia-cublas nvidia-cufft nvidia-curand " \
    "nvidia-cusolver nvidia-cusparse nvidia-cudnn"
/* These hold none of the toolkit's libraries. */
#define ADDITIONS "nvidia-nccl,nvidia-nvshmem,nvidia-nvtx,nvidia-cuda-nvcc,nvidia-cuda-cccl"
/* CPU builds require these too. */
#define MONITORS "nvidia-ml-py*,nvidia-smi,nvidia-pyindex,nvidia-*-client,cuda-pathfinder"
#define NUMBERED_AS_CUDA                                                                           \
    "cuda-bindings cuda-python cuda-toolkit nvidia-cuda-runtime nvidia-cuda-nvrtc "                \
    "nvidia-cuda-nvcc nvidia-cuda-cupti"

/* The majors that there can be such wheels for. */
enum { OLDEST = 11, NEWEST = 19 };

struct cuda_wheel {
    const char *name; /* without its suffix */
    const char *part; /* "cuda" for the runtime, "cudnn", or NULL */
    struct dotted cuda_major;
    bool has_libraries;
};

/* False for any other project. */
static bool recognise(struct arena *arena, const char *project, struct cuda_wheel *wheel)
{
    const char *dash = strrchr(project, '-'), *number = dash ? text_after(dash, "-cu") : NULL;

    *wheel = (struct cuda_wheel){.name = project};
    if (number && text_has_only(number, DIGITS)) {
        wheel->cuda_major = dotted_cut(dotted_parse_cuda(number), 1);
        wheel->name = text_slice(arena, project, (size_t)(dash - project));
    }
    if (text_is_one_of(wheel->name, "cuda-toolkit nvidia-cuda-runtime"))
        wheel->part = "cuda";
    else if (text_equal(wheel->name, "nvidia-cudnn"))
        wheel->part = "cudnn";
    wheel->has_libraries = (wheel->cuda_major.count && !name_glob_matches(ADDITIONS, wheel->name))
                           || text_is_one_of(wheel->name, LIBRARIES);
    return wheel->cuda_major.count
           || (name_glob_matches("nvidia-*,cuda-*", project)
               && !name_glob_matches(MONITORS, project));
}

static struct dotted exact_pin(const char *specifier)
{
    const char *version = text_after(specifier, "==");

    if (!version || strchr(specifier, ','))
        return (struct dotted){0};
    return dotted_minor(version + strspn(version, "= "));
}

static bool admits_major(const struct specifier *specifier, int major)
{
    enum { HIGHEST_MINOR = 9, HIGHEST_PATCH = 9 };

    for (int minor = 0; minor <= HIGHEST_MINOR; minor++)
        if (specifier_admits_release(specifier, (struct dotted){2, {major, minor}}, HIGHEST_PATCH))
            return true;
    return false;
}

/* cuda-python>=12.6.2 says CUDA 12, and perhaps later ones. */
static void offer_floor(struct wheel *wheel, const char *text, const char *source)
{
    struct specifier specifier;
    int major = OLDEST;

    if (facts_get(wheel->package->facts, "cuda") || !specifier_parse(wheel->arena, text, &specifier)
        || admits_major(&specifier, OLDEST - 1))
        return;
    while (major <= NEWEST && !admits_major(&specifier, major))
        major++;
    if (major > NEWEST)
        return;
    wheel_offer(wheel, "cuda", text_format(wheel->arena, "%d", major), source);
    if (admits_major(&specifier, major + 1))
        wheel_offer(wheel, "cuda.traced", "floor", source);
}

static void offer_required(struct wheel *wheel, const struct cuda_wheel *required,
                           const char *specifier, const char *source)
{
    if (required->part) {
        wheel_offer(wheel, required->part, dotted_text(wheel->arena, exact_pin(specifier)), source);
        wheel_brings(wheel, required->part, source);
    }
    wheel_offer(wheel, "cuda", dotted_text(wheel->arena, required->cuda_major), source);
    if (required->cuda_major.count || required->has_libraries
        || !facts_get(wheel->package->facts, "accelerator"))
        wheel_offer(wheel, "accelerator", "cuda", source);
    if (!wheel->required.has_libraries)
        wheel->required.source = source;
    wheel->required.has_libraries |= required->has_libraries;
}

/* CPU builds share their extras with CUDA builds, so a pin there can only add digits. */
static void offer_optional(struct wheel *wheel, const struct cuda_wheel *optional,
                           const char *specifier, const char *source)
{
    if (optional->part && facts_get(wheel->package->facts, optional->part))
        wheel_hint(wheel, optional->part, dotted_text(wheel->arena, exact_pin(specifier)), source);
}

void requirement_facts_offer(struct wheel *wheel)
{
    EACH_STRING(line, wheel->package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        struct cuda_wheel other;
        if (!wheel_requirement(wheel, &scratch, line, &requirement)
            || !recognise(&scratch, requirement.project, &other))
            continue;

        const char *source = wheel_requirement_source(wheel, &requirement);
        (requirement.optional ? offer_optional : offer_required)(wheel, &other,
                                                                 requirement.specifier, source);
    }
}

static void offer_floors(struct wheel *wheel, const struct requirement *requirement)
{
    struct facts *facts = &wheel->package->facts;
    struct dotted least =
        project_notes_of(&(struct filename){.project = requirement->project}).least_cc;

    if (text_is_one_of(requirement->project, "cuda-python cuda-bindings"))
        offer_floor(wheel, requirement->specifier, wheel_requirement_source(wheel, requirement));
    if (dotted_compare_padded(least, dotted_parse(facts_get(*facts, "required.least_cc"))) > 0)
        facts_set(wheel->arena, facts,
                  (struct fact){"required.least_cc", dotted_text(wheel->arena, least),
                                wheel_requirement_source(wheel, requirement)});
}

void requirement_facts_offer_weakest(struct wheel *wheel)
{
    const struct filename *name = &wheel->package->name;
    struct dotted release = dotted_minor(version_text(wheel->arena, &name->version));
    struct cuda_wheel own;

    recognise(wheel->arena, name->project, &own);
    if (text_is_one_of(own.name, NUMBERED_AS_CUDA) && release.part[0] >= OLDEST
        && release.part[0] <= NEWEST)
        wheel_hint(wheel, "cuda", dotted_text(wheel->arena, release), SAID("source.version"));
    EACH_STRING(line, wheel->package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        if (facts_serve(wheel->package->facts, ACCELERATOR_CUDA)
            && wheel_requirement(wheel, &scratch, line, &requirement) && !requirement.optional)
            offer_floors(wheel, &requirement);
    }
}
