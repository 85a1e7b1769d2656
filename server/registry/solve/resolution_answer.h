/* A judged plan as the installer and an audit get it. */
#pragma once

#include "registry/solve/resolution.h"

/* In a transaction of its own, with the answer that docs/reference/api.md describes, but for
 * "pending". */
MUST_CHECK bool resolution_answer(struct op *op, const struct resolution_request *request,
                                  struct unknowns *unknowns, json_t **answer);
