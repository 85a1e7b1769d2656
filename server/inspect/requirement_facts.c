/* Facts from the wheels of NVIDIA's libraries that a wheel requires. */
#include "inspect/marker.h"
#include "inspect/wheel_facts.h"
#include "pkg/metadata.h"

/* Since CUDA 13 these go without a suffix such as -cu12. */
#define UNSUFFIXED                                                                                 \
    "cuda-toolkit nvidia-cuda-runtime nvidia-cuda-nvrtc nvidia-cublas nvidia-cufft nvidia-curand " \
    "nvidia-cusolver nvidia-cusparse nvidia-cudnn"

struct nvidia_wheel {
    const char *part; /* "cuda" for the runtime, "cudnn", or NULL */
    struct dotted pin, cuda_major;
};

static struct dotted exact_pin(const char *specifier)
{
    const char *version = text_after(specifier, "==");

    if (!version || strchr(specifier, ','))
        return (struct dotted){0};
    return dotted_cut(dotted_prefix(version + strspn(version, "= "), NULL), 2);
}

/* False for any other project, such as nvidia-ml-py. */
static bool recognise(struct arena *arena, const struct requirement *requirement,
                      struct nvidia_wheel *wheel)
{
    const char *name = requirement->project, *dash = strrchr(name, '-');
    const char *number = dash && text_starts(name, "nvidia-") ? text_after(dash, "-cu") : NULL;
    bool suffixed = number && text_has_only(number, DIGITS);

    *wheel = (struct nvidia_wheel){.pin = exact_pin(requirement->specifier)};
    if (suffixed) {
        wheel->cuda_major = dotted_cut(dotted_parse_cuda(number), 1);
        name = text_slice(arena, name, (size_t)(dash - name));
    }
    if (text_is_one_of(name, "cuda-toolkit nvidia-cuda-runtime"))
        wheel->part = "cuda";
    else if (text_equal(name, "nvidia-cudnn"))
        wheel->part = "cudnn";
    return suffixed || text_is_one_of(name, UNSUFFIXED);
}

static bool applies(const struct wheel *wheel, const char *marker)
{
    EACH_STRING(tag, wheel->package->name.platform)
        if (marker_holds(marker, platform_parse(tag)))
            return true;
    return false;
}

static void offer_required(struct wheel *wheel, const struct nvidia_wheel *required,
                           const char *source)
{
    if (required->part) {
        wheel_offer(wheel, required->part, dotted_text(wheel->arena, required->pin), source);
        wheel_brings(wheel, required->part, source);
    }
    wheel_offer(wheel, "cuda", dotted_text(wheel->arena, required->cuda_major), source);
    wheel_offer(wheel, "accelerator", "cuda", source);
}

/* CPU builds share their extras with CUDA builds, so a pin there can only add digits. */
static void offer_optional(struct wheel *wheel, const struct nvidia_wheel *optional,
                           const char *source)
{
    struct facts *facts = &wheel->package->facts;

    if (optional->part && facts_get(*facts, optional->part))
        facts_offer(wheel->arena, facts,
                    (struct fact){optional->part, dotted_text(wheel->arena, optional->pin), source},
                    NULL);
}

void requirement_facts_offer(struct wheel *wheel)
{
    EACH_STRING(line, wheel->package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        struct nvidia_wheel nvidia;
        if (!requirement_parse(&scratch, line, &requirement)
            || !recognise(&scratch, &requirement, &nvidia) || !applies(wheel, requirement.marker))
            continue;

        const char *source =
            SAY(wheel->arena, requirement.optional ? "source.extra" : "source.required",
                text_format(&scratch, "%s%.60s", requirement.project, requirement.specifier));
        (requirement.optional ? offer_optional : offer_required)(wheel, &nvidia, source);
    }
}
