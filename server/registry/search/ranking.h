/* Orders all wheels that could serve a machine, and keeps the best. */
#pragma once

#include "registry/core/judge_context.h"

struct ranking_query {
    const struct selectors *machine;
    const char *project;  /* with its family; NULL for all */
    const char *versions; /* a specifier; or NULL */
    size_t most;
    bool without_family, only_fitting;
};

/* Each is best first. */
struct ranking {
    struct builds fitting;  /* and stable */
    struct builds rejected; /* the others */
    /* If none fits: the best stable one for each set of selectors that some build fails. */
    struct builds nearest;
};

/* Fails if the project is not known. */
MUST_CHECK bool ranking_find(struct judge_context *ctx, const struct ranking_query *query,
                             struct ranking *ranking);

struct presence {
    bool has_wheels, has_gpu_builds;
};

/* What is hosted of a project, whatever the machine. */
MUST_CHECK bool ranking_presence(struct judge_context *ctx, const char *project, bool with_family,
                                 struct presence *presence);
