/* A resolver takes the newest torch that an extension's metadata admits, which the extension may
 * not load with. This says what a view without torch= must do about that. */
#pragma once

#include "registry/core/judge_context.h"

struct pairing {
    const struct build *unread; /* a torch that must be read before more can be said; or NULL */
    bool needs_exports;         /* and so all of it */
    const char *objection;      /* why the extension must be passed over; or NULL */
    const char *bounds;         /* a requirement that excludes the wrong torches; or NULL */
};

/* Is it an extension whose torch the view leaves to the resolver, or names though no table knows
 * it?
 */
bool torch_pairing_is_open(const struct selectors *view, const struct package *package);

/* `takes_bounds`: the resolver obeys metadata that is stricter than the wheel's own. */
MUST_CHECK bool torch_pairing_find(struct judge_context *ctx, const struct selectors *view,
                                   const struct build *extension, bool takes_bounds,
                                   struct pairing *pairing);
