/* Reads an upstream's wheel a step further, for whoever needs its verdict. */
#pragma once

#include "registry/index/unread.h"
#include "registry/upstream/fetch_jobs.h"

/* The job for that step of a build that is not inspected. It ends when nobody has waited for
 * `linger` milliseconds. One that finds ranges of no use succeeds, and the next order is then for
 * the whole file. */
MUST_CHECK bool reading_order(struct op *op, struct txn *txn, const struct build *build,
                              enum reading step, int64_t linger, struct fetch_job_order *order);
