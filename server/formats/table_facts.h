/* The facts in a table's cells. */
#pragma once

#include "base/pairs.h"
#include "formats/table.h"
#include "formats/table_columns.h"

/* Cut to a size that no fact needs, and with ASCII for the wide forms of Chinese text. */
const char *table_cell_plain(struct arena *arena, const char *text);

/* True for "", "-", "n/a" and the like. */
bool table_cell_is_blank(struct arena *arena, const char *text);

/* Adds what a cell declares to the row's fields and features. A date is added as it stands, under
 * "built". */
MUST_CHECK bool table_facts_of_cell(struct arena *arena, const struct column *column,
                                    const char *text, struct table_row *row, struct error *err);
