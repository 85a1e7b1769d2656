/* Package versions (PEP 440). */
#pragma once

#include "base/text.h"

enum { VERSION_MAX_SIZE = 200 };

/* Numbers are decimal text without leading zeros, since PEP 440 does not bound them.
 * A part that is absent is NULL. */
struct version {
    const char *epoch;
    struct strings release;
    const char *phase, *pre; /* "a", "b" or "rc", and its number */
    const char *post, *dev, *local;
};

MUST_CHECK bool version_parse(struct arena *arena, const char *text, struct version *version);

/* The normalised spelling. */
const char *version_text(struct arena *arena, const struct version *version);

/* Text that strcmp, and so SQLite, orders as PEP 440 orders versions. The key of a version with a
 * local part is the key of the version without, then more. */
const char *version_key(struct arena *arena, const struct version *version);

/* The part of the key for its epoch and release, which longer releases begin with too. */
const char *version_key_start(struct arena *arena, const struct version *version);

int version_compare(const struct version *left, const struct version *right);

static inline bool version_is_prerelease(const struct version *version)
{
    return version->pre || version->dev;
}

/* The version without its local part. */
struct version version_public(const struct version *version);

/* As pip reads ==PIN: 1.0 takes 1.0+cu118 too, but 1.0+cu118 only itself. */
bool version_meets_pin(const struct version *version, const struct version *pin);
