/* Adding to the reference tables, since GPUs and torches appear faster than releases do. */
#pragma once

#include "registry/core/registry.h"

/* Makes this process use the rows that the catalog has. */
MUST_CHECK bool references_load(struct op *op);

/* The same if the catalog has changed, from any thread of a server. */
MUST_CHECK bool references_follow(struct op *op);

/* `text` is a table with a header, separated by tabs, commas or semicolons. All rows are added, or
 * none. */
MUST_CHECK bool references_add(struct op *op, const char *table, const char *text, size_t *count);

/* Takes back all that was added to the table. */
MUST_CHECK bool references_reset(struct op *op, const char *table, int64_t *count);

/* The table as it is used, or only what was added, as lines of tab-separated cells. */
MUST_CHECK bool references_list(struct op *op, const char *table, bool only_added,
                                struct strings *lines);
