/* What to install, and from where. One build is a stack of one. steps.h words a plan for each tool.
 *
 * No name that belongs to this server may go to another index, however deep among the requirements
 * it is. So a command has the view as its only index, or else runs under the installer's guard. */
#pragma once

#include "registry/core/judge_context.h"

struct plan_member {
    const struct build *build; /* or NULL, if the resolver chooses it */
    const char *extras;        /* or NULL */
    const char *requirement;   /* without a build */
};

struct plan_patch {
    const struct filename *wheel;
    const struct advisory *advisory;
};

enum plan_index {
    PLAN_VIEW,    /* the view has all that is required */
    PLAN_GUARDED, /* the view for this server's names, and the user's own index for the others */
    PLAN_OWN,     /* the user's own index alone */
};

struct plan {
    const struct op *op;
    struct LIST_OF(struct plan_member) members;
    struct strings others; /* requirements that are left to the resolver */
    struct selectors view;
    enum plan_index index;
    enum system system;
    bool by_url;   /* the members are named by their files, and not by their versions */
    bool replaces; /* another build of a member's version may be installed, which pip would keep */
    bool is_stack, is_variant, has_requirements;
    bool suits_installer; /* which picks only stable wheels */
    struct bundles bundles;
    struct LIST_OF(struct plan_patch) patches;
};

/* With `files_only`, it needs no more of the server than a static site has. */
MUST_CHECK bool plan_for_build(struct judge_context *ctx, const struct build *build,
                               bool files_only, struct plan *plan);

/* Completes one that has its members, others, view and index. */
MUST_CHECK bool plan_for_stack(struct judge_context *ctx, struct plan *plan);

/* "NAME==VERSION" */
const char *plan_version_pin(struct arena *arena, const struct package *package);

/* The requirement that pins the torch that it was built for; or NULL. */
const char *plan_torch_pin(struct arena *arena, const struct package *package);

/* That pin, which is the quickest to look for, and its Requires-Dist. */
struct strings plan_requirements(struct arena *arena, const struct package *package);
