/* The processors of AMD's that a wheel has code for. */
#include "inspect/wheel_facts.h"
#include "pkg/gfx.h"

const char *rocm_facts_of_member(const struct finding *finding)
{
    struct gfx_group main = {.targets = ""};

    EACH(group, finding->markers.gfx)
        if (group->bundles > main.bundles
            || (group->bundles == main.bundles && strlen(group->targets) < strlen(main.targets)))
            main = *group;
    return main.targets;
}

/* The largest of its own members that have bundles, or else of AMD's libraries. */
void rocm_facts_offer(struct wheel *wheel)
{
    const struct finding *lead = NULL;

    EACH(finding, wheel->scan) {
        if (!finding->markers.gfx.count)
            continue;
        int order = lead ? COMPARE(wheel_is_vendors(lead), wheel_is_vendors(finding)) : 1;
        if (order > 0 || (!order && finding->size > lead->size))
            lead = finding;
    }
    if (!lead)
        return;

    const char *source = SAY(wheel->arena, "source.hip-bundles", text_base_name(lead->path));
    wheel_serves(wheel, ACCELERATOR_ROCM, source);
    wheel_offer(wheel, "gfx", rocm_facts_of_member(lead), source);
    if (!wheel->lead && !wheel_is_vendors(lead))
        wheel->lead = lead;
}

/* Other wheels may have such extras only to pass them on. */
void rocm_facts_offer_required(struct wheel *wheel)
{
    const struct package *package = wheel->package;

    if (facts_accelerator(package->facts) != ACCELERATOR_ROCM)
        return;
    EACH_STRING(line, package->requires_dist) {
        AUTO_ARENA struct arena scratch = {0};
        struct requirement requirement;
        if (wheel_requirement(wheel, &scratch, line, &requirement) && !requirement.optional
            && text_is_one_of(requirement.project, "rocm rocm-sdk-core"))
            wheel_brings(wheel, ROCM_KEY, wheel_requirement_source(wheel, &requirement));
    }

    struct strings targets = gfx_with_extras(wheel->arena, package->requires_dist);
    if (!targets.count || facts_get(package->facts, "gfx"))
        return;

    const char *source = SAY(wheel->arena, "source.device-extras",
                             text_format(wheel->arena, GFX_EXTRA "%s", targets.items[0]));
    wheel_offer(wheel, "gfx", strings_join(wheel->arena, targets, ","), source);
    wheel_offer(wheel, "gfx.extras", "yes", source);
}
