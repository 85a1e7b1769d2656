/* What adding and changing a bundle have in common. */
#pragma once

#include "registry/core/judge_context.h"

#define BUNDLE_USUAL_DEST "/usr/local/lib"

/* Sets its projects and dest from the fields that are there. */
MUST_CHECK bool bundle_rules_read(struct op *op, struct pairs fields, struct bundle *bundle);

/* A bundle may reach no further than a wheel of the same token would. */
MUST_CHECK bool bundle_rules_authorize(struct op *op, const struct bundle *bundle);

/* Another bundle with this name and version for any of its projects; or NULL. */
const struct bundle *bundle_rules_namesake(struct bundles all, const struct bundle *bundle);
bool bundle_rules_fail_taken(struct op *op, const struct bundle *holder);

/* What the audit log keeps of a bundle. */
#define BUNDLE_LOGGED_KEYS "name version project dest sha256"
