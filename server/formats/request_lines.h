/* What people want installed: a requirements file, or names and specifiers on one line. */
#pragma once

#include "pkg/metadata.h"
#include "pkg/specifier.h"

enum { REQUEST_LINES_MAX = 500 };

struct request_line {
    const char *text; /* as pip takes it */
    struct requirement requirement;
    struct specifier versions;
    bool is_url; /* "NAME @ URL", which needs no index */
};

struct request_lines {
    struct request_line *items;
    size_t count;
    struct strings passed_over; /* pip's options, paths and bare URLs */
};

/* Adds those of the text. Comments and hashes are dropped. */
MUST_CHECK bool request_lines_read(struct arena *arena, const char *text,
                                   struct request_lines *lines, struct error *err);
