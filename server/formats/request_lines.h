/* What people want installed: a requirements file, or names and specifiers on one line. */
#pragma once

#include "base/json.h"
#include "pkg/metadata.h"
#include "pkg/specifier.h"

enum { REQUEST_LINES_MAX = 500 };

struct request_line {
    const char *text; /* as pip takes it */
    struct requirement requirement;
    struct specifier versions;
    bool is_url;           /* "NAME @ URL", which needs no index */
    struct strings hashes; /* the SHA-256s that it allows, if it names any */
};

/* A wheel that is named by its URL or path. */
struct placed_wheel {
    const char *filename, *marker;
};

struct request_lines {
    struct request_line *items;
    size_t count;
    struct strings passed_over; /* pip's options, paths and bare URLs */
    struct LIST_OF(struct placed_wheel) wheels;

    /* Whoever has them read may set these. */
    size_t most;     /* 0 for REQUEST_LINES_MAX */
    bool is_lenient; /* a line that is no requirement is passed over too */
};

/* Adds those of the text. Comments are dropped. */
MUST_CHECK bool request_lines_read(struct arena *arena, const char *text,
                                   struct request_lines *lines, struct error *err);

/* The same for a string or a list of them, under a key that may be absent. */
MUST_CHECK bool request_lines_read_json(struct arena *arena, json_t *fields, const char *key,
                                        struct request_lines *lines, struct error *err);

/* The lines of a requirements file, with continued ones joined, and without comments. */
struct strings request_lines_split(struct arena *arena, const char *text);
