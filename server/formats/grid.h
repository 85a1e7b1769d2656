/* The cells of a document's tables, before they have any meaning. The text must be plain, as
 * saved_text gives it. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { GRID_MAX_COLUMNS = 50, GRID_MAX_ROWS = 5000 };

struct cell {
    const char *text;     /* trimmed, without markup */
    struct strings links; /* where its links lead */
};

struct grid_row {
    struct cell *items;
    size_t count;
    size_t line;
    bool starts_table;
};

struct grid LIST_OF(struct grid_row);

/* Empty if the text has no table. Those in HTML come after Markdown's own. */
MUST_CHECK bool grid_from_markdown(struct arena *arena, const char *text, struct grid *grid,
                                   struct error *err);

/* CSV with any separator. On failure, the grid has the rows before the fault. */
MUST_CHECK bool grid_from_separated(struct arena *arena, const char *text, char separator,
                                    struct grid *grid, struct error *err);

/* Appends the rows of the text's HTML tables. A cell that spans rows is in each. */
MUST_CHECK bool grid_add_html(struct arena *arena, const char *text, struct grid *grid,
                              struct error *err);

MUST_CHECK static inline bool grid_fail_too_large(size_t line, struct error *err)
{
    return FAIL(err, ERROR_TOO_LARGE, "at line %zu it has over %d columns or %d rows; split it",
                line, GRID_MAX_COLUMNS, GRID_MAX_ROWS);
}
