/* Builds in the catalog. */
#pragma once

#include "catalog/catalog.h"
#include "pkg/evidence.h"
#include "pkg/package.h"

struct build {
    int64_t id; /* rises in the order of publication */
    const char *sha256;
    uint64_t size;
    const char *metadata_sha256; /* NULL for an sdist */
    const char *uploaded;
    const char *yanked;     /* the reason, perhaps empty; or NULL */
    const char *deleted;    /* when; or NULL */
    json_t *notes;          /* by language; or NULL */
    json_t *recipe;         /* a list of [KEY, VALUE] settings; or NULL */
    struct package package; /* with the settled facts */
    /* Its filename_identity and version_key, if it was read from the catalog. */
    const char *identity, *version_key;
};

struct builds LIST_OF(struct build);

/* What a build's facts are settled from. */
struct build_origin {
    const char *given_name; /* as uploaded */
    struct package read;
    struct facts declared, overridden;
};

/* Deleted builds are found too. `*build` is NULL if there is none. */
MUST_CHECK bool build_rows_find(struct txn *txn, const char *sha256, struct build **build);

/* The first few whose SHA-256 starts with these lower-case digits, and that are not deleted. */
MUST_CHECK bool build_rows_by_hash_start(struct txn *txn, const char *digits,
                                         struct builds *builds);

/* With only their id, hash and size. */
MUST_CHECK bool build_rows_wheels(struct txn *txn, const char *project, struct builds *wheels);

/* It must exist. */
MUST_CHECK bool build_rows_get(struct txn *txn, int64_t id, struct build **build);

/* Reads builds of which only the ids are set. */
MUST_CHECK bool build_rows_complete(struct txn *txn, struct builds builds);

MUST_CHECK bool build_rows_origin(struct txn *txn, const struct build *build,
                                  struct build_origin *origin);
MUST_CHECK bool build_rows_metadata(struct txn *txn, const struct build *build, const char **text,
                                    size_t *size);

/* All with that name however spelled, deleted ones included. */
MUST_CHECK bool build_rows_named(struct txn *txn, const struct filename *name,
                                 struct builds *builds);

/* Those of a project, by version and then in the order of publication. With `release`, only those
 * of that version, whatever their local part. */
MUST_CHECK bool build_rows_of_project(struct txn *txn, const char *project,
                                      const struct version *release, struct builds *builds);

/* The platform tags of the project's builds for "cuda", or for "rocm". */
MUST_CHECK bool build_rows_platforms(struct txn *txn, const char *project, const char *maker,
                                     struct strings *tags);

/* Its CPU builds that are not yanked. */
MUST_CHECK bool build_rows_for_cpu(struct txn *txn, const char *project, struct builds *builds);

/* The hashes of those that only an earlier release has read, and how to take one off that list. */
MUST_CHECK bool build_rows_stale(struct txn *txn, struct strings *hashes);
MUST_CHECK bool build_rows_mark_read(struct txn *txn, const struct build *build);

MUST_CHECK bool build_rows_all_hashes(struct txn *txn, struct strings *hashes);

/* A walk over builds by project, newest version first. */
struct build_scan {
    const char *project;   /* or NULL for all */
    const char *key_start; /* with a project, how the version_key must begin; or NULL */
    size_t limit;
    /* Sets *keep. The build and the scratch arena last only for the call. */
    bool (*filter)(void *context, struct arena *scratch, const struct build *build, bool *keep);
    void *context;
};

MUST_CHECK bool build_rows_scan(struct txn *txn, const struct build_scan *scan,
                                struct builds *kept);

/* Sets build->id. */
MUST_CHECK bool build_rows_insert(struct txn *txn, struct build *build,
                                  const struct build_origin *origin, const char *metadata,
                                  size_t metadata_size);
MUST_CHECK bool build_rows_update(struct txn *txn, const struct build *build,
                                  const struct build_origin *origin);

MUST_CHECK bool build_rows_save_metadata(struct txn *txn, const struct build *build,
                                         const char *metadata, size_t size);

/* Removes the row, and records that its file is no longer wanted. */
MUST_CHECK bool build_rows_forget(struct txn *txn, const struct build *build);

/* The targets of patches that the build is known to hold. */
MUST_CHECK bool build_rows_targets(struct txn *txn, const struct build *build,
                                   struct strings *paths);
MUST_CHECK bool build_rows_add_target(struct txn *txn, const struct build *build, const char *path);
