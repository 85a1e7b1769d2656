/* What else one project has, as far as that bears on the fit of its builds. */
#pragma once

#include "base/map.h"
#include "catalog/build_rows.h"
#include "compat/fit.h"

/* Start with zeros. */
struct siblings {
    bool has_platforms, has_releases, has_gpu_builds;
    uint64_t reach[ACCELERATOR_COUNT]; /* of the platform tags of each maker's builds */
    struct map cpu_reach;              /* likewise, by release and Python tags */
};

/* Reads what it lacks. Only gpu=none needs `releases`. It keeps memory in the transaction's arena.
 */
MUST_CHECK bool siblings_read(struct txn *txn, const char *project, bool releases,
                              struct siblings *siblings);

/* Without the hosted torches. */
struct company siblings_of(const struct siblings *siblings, const struct package *package);
