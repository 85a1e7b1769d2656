/* A stack as those who install it get it. */
#pragma once

#include "registry/solve/stack.h"

/* As stack_solve, in a transaction of its own, and with the answer that docs/reference/api.md
 * describes. Where the rest must come from the user's own index, the solution has all that comes
 * from here. */
MUST_CHECK bool stack_answer(struct op *op, const struct stack_request *request,
                             struct solution *solution);

/* Narrows a view to the torch of the best stack for one requirement, if that has any. `*pin` is
 * then the requirement that holds pip to that torch. */
MUST_CHECK bool stack_narrow_view(struct judge_context *ctx, const char *requirement,
                                  struct selectors *view, const char **pin);
