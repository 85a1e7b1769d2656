/* From a description of a machine to the builds that run on it. */
#pragma once

#include "formats/machine_text.h"
#include "registry/core/registry.h"

/* Takes "project" and "versions". The text is not kept. docs/reference/api.md describes the answer.
 */
MUST_CHECK bool match_text(struct op *op, const char *text, struct pairs parameters,
                           json_t **answer);

/* A new reference. */
json_t *match_describe_machine(struct arena *arena, const struct machine *machine);
