/* What else one project has, as far as that bears on the fit of its builds. */
#pragma once

#include "base/map.h"
#include "catalog/build_rows.h"
#include "compat/fit.h"

/* Start with zeros. */
struct sibling_index {
    bool has_platforms, has_releases, has_gpu_builds;
    uint64_t reach[ACCELERATOR_COUNT]; /* of the platform tags of each maker's builds */
    struct map cpu_reach;              /* likewise, by release and Python tags */
};

/* Reads what it lacks. Only gpu=none needs `releases`. It keeps memory in the transaction's arena.
 */
MUST_CHECK bool siblings_read(struct txn *txn, const char *project, bool releases,
                              struct sibling_index *index);

/* If not, only the releases bear on it. */
bool siblings_ask_for_makers(const struct package *package);

/* Without the hosted torches. */
struct siblings siblings_of(const struct sibling_index *index, const struct package *package);
