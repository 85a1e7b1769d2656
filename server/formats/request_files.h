/* Files on this machine, with those that they include by -r and -c. */
#pragma once

#include "formats/request_lines.h"

struct request_files {
    struct request_lines lines, constraints;
    struct strings warnings;
    struct strings followed;
};

/* Adds all that it asks of an index. A line that asks for anything else is an error. */
MUST_CHECK bool request_files_follow(struct arena *arena, const char *path,
                                     struct request_files *files, struct error *err);

/* The same for a text, which can include nothing. An error starts with the title. */
MUST_CHECK bool request_files_take(struct arena *arena, const char *title, const char *text,
                                   struct request_lines *lines, struct error *err);
