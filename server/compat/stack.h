/* Whether builds agree, so that they can be installed as one set. Whether each works with the set's
 * torch is fit_judge's to say. */
#pragma once

#include "compat/fit.h"
#include "pkg/specifier.h"

/* A line of Requires-Dist that holds. */
struct dependency {
    const char *project, *extras, *specifier;
    struct specifier versions;
};

struct dependencies LIST_OF(struct dependency);

struct stack_part {
    const struct package *package;
    struct dependencies needs;
};

/* With the needs that it has on that machine, under these extras. */
struct stack_part stack_part_of(struct arena *arena, const struct package *package,
                                const char *extras, const struct selectors *machine);

/* Why they cannot be in one set, as a message; or NULL. */
const char *stack_objection(struct arena *arena, const struct stack_part *one,
                            const struct stack_part *other);

/* Is it a build for a GPU or for torch, which a resolver cannot be left to choose? */
bool stack_is_chosen_for(const struct package *package);

/* The value of the selector torch that means this wheel of torch. */
const char *stack_torch_of(struct arena *arena, const struct package *torch);

/* Stand-ins for the torches of PyPI, newest first, that may run on the machine. */
struct stack_packages LIST_OF(struct package);
struct stack_packages stack_torches_on_pypi(struct arena *arena, const struct selectors *machine);

/* False only if the machine's own torch is known to lack code for one of its GPUs. */
bool stack_torch_may_run(struct arena *arena, const struct selectors *machine,
                         struct torch_builds hosted);

/* As far as the selectors tell. */
struct platform stack_platform_of(const struct selectors *machine);
