/* Finds the view through which pip gets exactly one build. */
#pragma once

#include "registry/core/snapshot.h"

struct exact_view {
    struct selectors selectors;
    bool is_exact; /* it gives no other build of that version */
    bool supplies; /* pip can get the requirements through it */
};

MUST_CHECK bool exact_view_of(struct snapshot *snapshot, struct arena *scratch,
                              const struct build *build, struct strings requirements,
                              struct exact_view *view);

/* Can pip get all of them through the view? */
MUST_CHECK bool exact_view_supplies(struct snapshot *snapshot, struct arena *scratch,
                                    const struct selectors *view, struct strings requirements,
                                    bool *supplies);

/* May a client take it from another index? Not if it is hosted, staged, blocked, or given to an
 * upstream. Hidden names count too, so tell this only of a name that the reader knows already. */
MUST_CHECK bool exact_view_show_name(struct op *op, const char *name, json_t **answer);
/* The same for all the requirements, extras included. */
MUST_CHECK bool exact_view_are_free(struct txn *txn, struct strings requirements, bool *are_free);
