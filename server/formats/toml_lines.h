/* The formats of request_file.h that are TOML. */
#pragma once

#include "formats/request_file.h"

struct toml_lines {
    struct arena *arena;
    struct request_file *file;
    struct error *err;
};

typedef bool toml_lines_reader(struct toml_lines *out, json_t *document);

toml_lines_reader toml_lines_of_project;
toml_lines_reader toml_lines_of_pylock, toml_lines_of_poetry_lock, toml_lines_of_uv_lock;

/* Refuses what is no requirement, so that no text of the file becomes an option of pip's. `marker`
 * may be NULL, and `hashes` are as in "sha256:DIGITS". */
MUST_CHECK bool toml_lines_add(struct toml_lines *out, const char *requirement, const char *marker,
                               struct strings hashes);
