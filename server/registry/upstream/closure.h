/* The files that some requirements come to in a view, with all that they require in turn. */
#pragma once

#include "formats/wishes.h"
#include "registry/core/snapshot.h"

struct closure {
    struct builds builds;    /* hosted ones too */
    struct strings projects; /* that were needed, known or not */
    struct strings problems; /* for people */
};

/* As far as the catalog tells. `pins` hold projects to the builds that a stack chose. Unlike pip,
 * it never goes back on a version for the sake of what that requires. */
MUST_CHECK bool closure_find(struct op *op, const struct selectors *view, struct wishes wishes,
                             const json_t *pins, struct closure *closure);
