/* Which column holds the versions, where its heading is a project's name, or a short one as "TF".
 */
#pragma once

#include "base/map.h"
#include "formats/table_columns.h"

struct version_columns {
    struct strings projects; /* of the files */
    struct map releases;     /* of the files */
    struct map matches;      /* how many cells name one of those, by the column's name */
};

struct version_columns table_versions_begin(struct arena *arena, struct strings paths);

/* Takes each row of the table, before any is asked about. */
void table_versions_count(struct version_columns *seen, struct columns columns,
                          struct grid_row cells);

/* The column that holds the row's version; or NULL. `*project` is what its heading names, and stays
 * as it is if only the versions match the files. */
const struct column *table_versions_column(const struct version_columns *seen,
                                           struct columns columns, struct grid_row cells,
                                           const char **project);
