/* The builds that would serve most of what was asked for in vain. */
#pragma once

#include "base/json.h"
#include "catalog/usage_rows.h"
#include "compat/selectors.h"

struct unmet_request {
    const char *project, *versions; /* the latter may be NULL */
    struct selectors machine;
    struct count count;
    bool is_served; /* a build fits it by now */
};

struct unmet_requests LIST_OF(struct unmet_request); /* the most frequent first */

/* A new reference: a few builds for each project, the most useful first. Each is
 * {"project", "count", "versions", "python", "platform", "arch", "torch", "rocm", "glibc", "cc",
 * "gfx", "cuda_least", "cuda_most", "settings"}, with null for what is free. */
json_t *build_advice(struct arena *arena, struct unmet_requests requests);
