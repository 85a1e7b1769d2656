/* TOML as project files and locks use it. Numbers and dates stay the text that they are. */
#pragma once

#include "base/json.h"

/* The arena owns the result. An error names the line. */
MUST_CHECK bool toml_parse(struct arena *arena, const char *text, json_t **document,
                           struct error *err);

/* What lies under keys with dots between; or NULL. */
json_t *toml_find(json_t *table, const char *path);
