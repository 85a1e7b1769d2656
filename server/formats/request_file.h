/* The one reader of the files that say what to install. Each becomes the lines of a requirements
 * file, or is refused where those could not say the same. */
#pragma once

#include "base/json.h"

struct request_file {
    /* Whoever has it read sets these. */
    const char *path;      /* its name tells the format */
    struct strings extras; /* of the project */
    bool wants_all_pins;   /* of a lock, for an audit: it is never refused for being too little */

    const char *format;
    struct strings lines, warnings;
    size_t size; /* of the lines */
};

MUST_CHECK bool request_file_read(struct arena *arena, const char *bytes, size_t size,
                                  struct request_file *file, struct error *err);

/* The same from its path. */
MUST_CHECK bool request_file_load(struct arena *arena, struct request_file *file,
                                  struct error *err);

/* The same from "filename", "text" and "extras". */
MUST_CHECK bool request_file_read_json(struct arena *arena, json_t *fields,
                                       struct request_file *file, struct error *err);
