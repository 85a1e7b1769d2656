/* From a pasted error to its cause and cure. */
#pragma once

#include "registry/core/registry.h"

/* Answers {"findings": […]}. `project` may be NULL. The text is not kept. */
MUST_CHECK bool diagnose_text(struct op *op, const char *text, const char *project,
                              json_t **answer);
