/* When there is no set: which requirements cannot meet, and the smallest change that would help. */
#pragma once

#include "registry/finder/stack.h"
#include "registry/finder/stack_search.h"

MUST_CHECK bool stack_conflict_find(struct stack_effort *effort, struct wishes wishes,
                                    struct stack_conflict *conflict);

/* The machine without what it says of its torch. */
MUST_CHECK bool stack_without_torch(struct op *op, const struct selectors *machine,
                                    struct selectors *bare);
