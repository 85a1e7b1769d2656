/* File names of wheels and source distributions. */
#pragma once

#include "base/error.h"
#include "pkg/version.h"

enum file_kind { FILE_WHEEL, FILE_SDIST_TAR, FILE_SDIST_ZIP, FILE_SDIST_OTHER };

struct filename {
    const char *text;
    enum file_kind kind;
    const char *project; /* normalised */
    struct version version;
    const char *build_tag;                /* or NULL */
    struct strings python, abi, platform; /* lower case; empty for an sdist */
    const char *variant;                  /* its label; or NULL */
};

/* Undoes what browsers and links do to a name: a folder in front, "x (1).whl", "%2B". */
const char *filename_repair(struct arena *arena, const char *text);

MUST_CHECK bool filename_parse(struct arena *arena, const char *text, struct filename *name,
                               struct error *err);

/* The same, but a wheel may have a variant's label. That looks like the words which publishers
 * add to a name, so it is for files that are then opened. */
MUST_CHECK bool filename_parse_variant(struct arena *arena, const char *text, struct filename *name,
                                       struct error *err);
/* As pip reads a name on an index's page, where an sdist may be packed in other ways, and have a
 * hyphen in its version. With a project, it must be one of that project's. */
MUST_CHECK bool filename_parse_listed(struct arena *arena, const char *text, const char *project,
                                      struct filename *name);
/* Is it one that only filename_parse_listed reads rightly? */
bool filename_is_irregular(const struct filename *name);
/* Is it a wheel that pip can install? */
static inline bool filename_is_plain_wheel(const struct filename *name)
{
    return name->kind == FILE_WHEEL && !name->variant;
}
/* The same name with another version or build tag. Only wheels have build tags. */
const char *filename_with_version(struct arena *arena, const struct filename *name,
                                  const char *version);
const char *filename_with_build_tag(struct arena *arena, const struct filename *name,
                                    const char *tag);

/* Equal for all spellings of one name: case, separators, the order of tags. */
const char *filename_identity(struct arena *arena, const struct filename *name);

/* The tags and the variant alone, likewise. */
const char *filename_tags(struct arena *arena, const struct filename *name);

/* As installers rank build tags; NULL is lowest. */
int filename_compare_build_tags(const char *left, const char *right);
