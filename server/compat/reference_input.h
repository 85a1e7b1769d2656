/* Rows for the reference tables, as an admin writes them. */
#pragma once

#include "compat/reference.h"

/* Fails, naming those that there are, unless rows can be added to a table of that name. */
MUST_CHECK bool reference_input_table(const char *name, enum reference_table *table,
                                      struct error *err);

/* Checks a row, and puts its cells into their canonical spelling. Empty ones must be left out. */
MUST_CHECK bool reference_input_row(struct arena *arena, enum reference_table table,
                                    struct pairs row, struct error *err);
