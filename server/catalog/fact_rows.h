/* The table build_facts, by which SQL can look builds up. */
#pragma once

#include "base/pairs.h"
#include "catalog/catalog.h"
#include "pkg/package.h"

/* For a build that has none yet, or whose rows were cleared. */
MUST_CHECK bool fact_rows_insert(struct txn *txn, int64_t build, const struct package *package);
MUST_CHECK bool fact_rows_clear(struct txn *txn, int64_t build);

/* The hashes of the builds whose rows differ from their package. */
MUST_CHECK bool fact_rows_wrong(struct txn *txn, struct strings *hashes);

/* Each CUDA with each list of capabilities that a build has beside it. Either may be NULL. */
MUST_CHECK bool fact_rows_gpus_in_use(struct txn *txn, struct pairs *uses, bool *has_cpu_builds);
