/* One batch of a merge: matches listed files to their rows, and has their builds follow. */
#pragma once

#include "catalog/upstream_file_rows.h"
#include "registry/upstream/merge.h"

/* `arrivals` are all in that range of names. `is_listed` if the pages have any of the project. */
MUST_CHECK bool merge_batch(struct merge *merge, struct name_range range, struct arrivals arrivals,
                            bool is_listed);
