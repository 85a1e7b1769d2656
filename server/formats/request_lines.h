/* What people want installed: a requirements file, or names and specifiers on one line. */
#pragma once

#include "pkg/metadata.h"
#include "pkg/specifier.h"

enum { WISHES_MAX = 500 };

struct wish {
    const char *text; /* as pip takes it */
    struct requirement requirement;
    struct specifier versions;
    bool is_url; /* "NAME @ URL", which needs no index */
};

struct wishes {
    struct wish *items;
    size_t count;
    struct strings passed_over; /* pip's options, paths and bare URLs */
};

/* Adds those of the text. Comments and hashes are dropped. */
MUST_CHECK bool wishes_read(struct arena *arena, const char *text, struct wishes *wishes,
                            struct error *err);
