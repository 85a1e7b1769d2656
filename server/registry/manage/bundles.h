/* Bundles: versioned archives of native files, with a destination. */
#pragma once

#include "registry/core/judge_context.h"

/* Takes selectors and "project". */
MUST_CHECK bool bundles_list(struct op *op, struct pairs parameters, json_t **answer);

/* With its files. */
MUST_CHECK bool bundles_show(struct op *op, const char *id, json_t **answer);

/* Takes "project" and "dest". */
MUST_CHECK bool bundles_change(struct op *op, const char *id, json_t *changes, json_t **answer);

MUST_CHECK bool bundles_remove(struct op *op, const char *id, json_t **answer);

MUST_CHECK bool bundles_find(struct judge_context *ctx, const char *id, struct bundle *found);

#define BUNDLE_USUAL_DEST "/usr/local/lib"

/* Sets its projects and dest from the fields that are there. */
MUST_CHECK bool bundles_read_fields(struct op *op, struct pairs fields, struct bundle *bundle);

/* A bundle may reach no further than a wheel of the same token would. */
MUST_CHECK bool bundles_authorize(struct op *op, const struct bundle *bundle);

/* Another bundle with this name and version for any of its projects; or NULL. */
const struct bundle *bundles_namesake(struct bundles all, const struct bundle *bundle);
bool bundles_fail_taken(struct op *op, const struct bundle *holder);

/* What the audit log keeps of a bundle. */
#define BUNDLE_LOGGED_KEYS "name version project dest sha256"
