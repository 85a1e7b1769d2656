/* The finder's questions, for builds that may lie on upstreams. They fetch pages and metadata, but
 * no wheel. */
#pragma once

#include "base/json.h"
#include "registry/core/registry.h"

/* As stack_text and match_text. */
MUST_CHECK bool asking_stack(struct op *op, const char *text, struct pairs parameters,
                             json_t **answer);
MUST_CHECK bool asking_match(struct op *op, const char *text, struct pairs parameters,
                             json_t **answer);
