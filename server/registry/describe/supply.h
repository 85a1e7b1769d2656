/* Who supplies the libraries that a build needs. It is worked out whenever it is asked for, so the
 * order of uploads does not matter. The context must have its bundles. */
#pragma once

#include "registry/core/judge_context.h"

struct supply {
    struct bundles bundles;
    struct strings missing;
};

struct supply supply_for(struct arena *arena, struct judge_context *ctx,
                         const struct package *package, const char *project);

/* Is the project known to hold that library? */
bool supply_is_from(const char *project, const char *library);

/* Those with a library that a loader finds under this name, for any platform. */
struct bundles supply_holders(struct arena *arena, struct judge_context *ctx, const char *name);

/* Once, and in the order of unpacking. */
void supply_add_bundle(struct arena *arena, struct bundles *bundles, const struct bundle *added);

/* Is `one` a later version of `other`? */
bool supply_supersedes(const struct bundle *one, const struct bundle *other);

/* Tells an uploader of libraries that nobody supplies. It loads the bundles itself. */
MUST_CHECK bool supply_warn_of_missing(struct judge_context *ctx, const struct build *build);
