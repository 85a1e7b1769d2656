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
