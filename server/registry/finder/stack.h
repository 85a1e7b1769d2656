/* From a machine and some requirements to a set of builds that work together there. */
#pragma once

#include "registry/core/snapshot.h"

/* Takes "require", any number of times, and "change_torch". docs/reference/api.md describes the
 * answer. */
MUST_CHECK bool stack_text(struct op *op, const char *text, struct pairs parameters,
                           json_t **answer);

/* Narrows a view to the torch of the best set for one requirement, if that has any. `*pin` is then
 * the requirement that holds pip to that torch. */
MUST_CHECK bool stack_narrow_view(struct snapshot *snapshot, const char *requirement,
                                  struct selectors *view, const char **pin);
