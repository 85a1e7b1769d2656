/* Which files a row of a table is about. */
#pragma once

#include "formats/table.h"
#include "formats/table_columns.h"

bool table_cell_names_file(struct arena *arena, const struct cell *cell);

/* Adds the files that a cell names. Whatever else it says of them goes into the row. */
void table_subjects_of_cell(struct arena *arena, const struct column *column,
                            const struct cell *cell, struct table_files *files,
                            struct table_row *row);

/* "2.1.0, 2.2.0 (nightly)" gives two. */
struct strings table_versions_of(struct arena *arena, const char *text);
