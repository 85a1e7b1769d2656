/* The commands that install a set of builds, or record it. */
#pragma once

#include "registry/core/snapshot.h"

struct set_member {
    const struct build *build;
    const char *extras; /* perhaps empty */
};

struct set_steps {
    const struct selectors *view;
    struct LIST_OF(struct set_member) members;
    struct strings others; /* requirements that are left to the resolver */
    bool view_has_rest;    /* those, and all that the members require */
};

/* Gives {"pip", "uv", "pylock", "dockerfile"}, each a list of lines. */
MUST_CHECK bool set_steps_describe(struct snapshot *snapshot, const struct set_steps *set,
                                   json_t **described);
