/* When there is no stack: which requirements cannot meet, and the smallest change that would help.
 */
#pragma once

#include "registry/finder/stack_torch.h"

MUST_CHECK bool stack_conflict_find(struct solver *solver, struct stack_conflict *conflict);

/* The machine without what it says of its torch. */
MUST_CHECK bool stack_without_torch(struct op *op, const struct selectors *machine,
                                    struct selectors *bare);
