/* Where requirements can be met: through a view, or by another index. */
#pragma once

#include "registry/core/judge_context.h"

/* Can pip get all of them through the view? */
MUST_CHECK bool requirements_in_view(struct judge_context *ctx, struct arena *scratch,
                                     const struct selectors *view, struct strings requirements,
                                     bool *supplies);

/* May a client take them all from another index, extras included? Not a name that is hosted,
 * staged, blocked, or given to an upstream. Hidden names count too, so tell this only of names that
 * the reader knows already. */
MUST_CHECK bool requirements_are_free(struct txn *txn, struct strings requirements, bool *are_free);

/* Gives {"name", "free", "cached"} for one name. */
MUST_CHECK bool requirements_show_name(struct op *op, const char *name, json_t **answer);
