#include "registry/solve/unknowns.h"

void unknowns_add_project(struct unknowns *unknowns, const char *project)
{
    if (unknowns)
        PUSH(unknowns->arena, unknowns->projects, text_copy(unknowns->arena, project));
}

void unknowns_add_step(struct unknowns *unknowns, const struct build *build, enum reading step)
{
    if (unknowns && step)
        PUSH(unknowns->arena, unknowns->builds, {build, step});
}

void unknowns_add_metadata(struct unknowns *unknowns, const struct build *build)
{
    if (!build_is_inspected(build) && facts_say(build->package.facts, "unread", "name"))
        unknowns_add_step(unknowns, build, READ_METADATA);
}

void unknowns_add_build(struct unknowns *unknowns, const struct build *build,
                        const struct selectors *view)
{
    if (unread_matters(view))
        unknowns_add_step(unknowns, build, unread_next(build, view));
    else
        unknowns_add_metadata(unknowns, build);
}
