/* What a table's columns and cells say. Private to the files behind table.h. */
#pragma once

#include "base/map.h"
#include "formats/grid.h"
#include "formats/table.h"

enum column_role {
    COLUMN_UNKNOWN,
    COLUMN_FILE,
    COLUMN_PROJECT,
    COLUMN_VERSION,
    COLUMN_PYTHON,
    COLUMN_SYSTEM,
    COLUMN_TORCH, /* from here on, they give facts */
    COLUMN_TORCH_ABI,
    COLUMN_ROCM,
    COLUMN_GFX,
    COLUMN_CUDA,
    COLUMN_CUDNN,
    COLUMN_CUDA_AND_CUDNN,
    COLUMN_CAPABILITIES,
    COLUMN_HARDWARE,
    COLUMN_SIMD,
    COLUMN_SIMD_TICK, /* headed by a level, such as AVX2 */
    COLUMN_DATE,
    COLUMN_NOTES,
};

struct column {
    enum column_role role;
    const char *heading;
    const char *name; /* the heading's words in lower case, run together, less filler */
};

struct columns {
    struct column *items;
    size_t count; /* up to the last that has a heading */
    size_t known; /* without ticks, since "AVX2" is as likely to be data */
};

/* Going by their headings. */
struct columns table_columns_of(struct arena *arena, struct grid_row header);

/* The separator that gives the header with the most known columns; 0 if none gives any. */
char table_columns_separator(const char *text);

/* Cut to a size that no fact needs, and with ASCII for the wide forms of Chinese text. */
const char *table_cell_plain(struct arena *arena, const char *text);

/* True for "", "-", "n/a" and the like. */
bool table_cell_is_blank(struct arena *arena, const char *text);

/* Adds what a cell declares to the row's fields and features. A date is added as it stands, under
 * "built". */
MUST_CHECK bool table_facts_of_cell(struct arena *arena, const struct column *column,
                                    const char *text, struct table_row *row, struct error *err);

/* Bits of a set. */
enum date_order { DATE_DMY = 1, DATE_MDY = 2, DATE_YMD = 4, DATE_ANY_ORDER = 7 };

/* The orders that a table with this date can be in. */
unsigned table_date_orders(struct arena *arena, const char *text);

/* Gives it as 2018-08-01, if the table's orders leave it one meaning. A failure leaves `*date` as
 * it was. */
MUST_CHECK bool table_date_parse(struct arena *arena, const char *text, unsigned orders,
                                 const char **date, struct error *err);

bool table_cell_names_file(struct arena *arena, const struct cell *cell);

/* Adds the files that a cell names. Whatever else it says of them goes into the row. */
void table_subjects_of_cell(struct arena *arena, const struct column *column,
                            const struct cell *cell, struct table_files *files,
                            struct table_row *row);

/* "2.1.0, 2.2.0 (nightly)" gives two. */
struct strings table_versions_of(struct arena *arena, const char *text);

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
