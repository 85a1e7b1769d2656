/* Printing for a terminal. Other people's text never reaches it with control characters. */
#pragma once

#include "base/json.h"

void output_line(const char *format, ...) PRINTF_LIKE(1);
void output_json(const json_t *value);

/* The answer's "warnings", on standard error. */
void output_warnings(const json_t *answer);

/* A string, number, flag or list of strings as text; `absent` for null. */
const char *output_value(struct arena *arena, const json_t *value, const char *absent);

/* A header and one line for each object, with the space-separated keys as aligned columns.
 * `rows` is a list of objects, or one. */
void output_table(json_t *rows, const char *keys);
