/* The builds that would serve most of what was asked for in vain. */
#pragma once

#include "base/json.h"
#include "catalog/usage_rows.h"
#include "compat/selectors.h"

struct vain_wish {
    const char *project, *versions; /* the latter may be NULL */
    struct selectors machine;
    struct count count;
    bool is_served; /* a build fits it by now */
};

struct vain_wishes LIST_OF(struct vain_wish); /* the most frequent first */

/* A new reference: a few builds for each project, the most useful first. Each is
 * {"project", "count", "versions", "python", "platform", "arch", "torch", "rocm", "glibc", "cc",
 * "gfx", "cuda_least", "cuda_most", "settings"}, with null for what is free. */
json_t *build_advice(struct arena *arena, struct vain_wishes wishes);
