/* Whether builds agree, so that they can be installed as one stack. Whether each works with its
 * torch is fit_judge's to say. */
#pragma once

#include "compat/fit.h"
#include "pkg/marker.h"
#include "pkg/specifier.h"

/* A line of Requires-Dist that holds. */
struct dependency {
    const char *project, *extras, *specifier;
    struct specifier versions;
};

struct dependencies LIST_OF(struct dependency);

struct stack_part {
    const struct package *package;
    struct dependencies dependencies;
};

struct marker_world stack_world_of(const struct selectors *machine, const char *extras);

/* What a build requires on that machine, under these extras. Those on its own project only add
 * extras. What is in doubt or past the limits is left to the resolver, unless `takes_all`. */
struct dependencies stack_dependencies(struct arena *arena, const struct package *package,
                                       const char *extras, const struct selectors *machine,
                                       bool takes_all);

/* Why they cannot be in one stack, as a message; or NULL. pip goes by dependencies alone. */
const char *stack_objection(struct arena *arena, const struct stack_part *one,
                            const struct stack_part *other, bool as_pip);

/* Do the selectors say anything of a GPU or a torch? */
static inline bool stack_matters(const struct selectors *machine)
{
    return machine->names_gpu || machine->lacks_gpu || machine->torch.release.count;
}

/* Is it a build for a GPU or for torch, which a resolver cannot be left to choose? */
bool stack_is_chosen_for(const struct package *package);

/* The value of the selector torch that means this wheel of torch. */
const char *stack_torch_of(struct arena *arena, const struct package *torch);

/* Stand-ins for the torches of PyPI, newest first, that have a file for the machine and may run on
 * it. Where its platform is open, they are for the most usual one. */
struct stack_packages LIST_OF(struct package);
struct stack_packages stack_torches_on_pypi(struct arena *arena, const struct selectors *machine);

/* False only if the machine's own torch is known to lack code for one of its GPUs. */
bool stack_torch_may_run(struct arena *arena, const struct selectors *machine,
                         struct torch_builds hosted);

/* As far as the selectors tell. */
struct platform stack_platform_of(const struct selectors *machine);
