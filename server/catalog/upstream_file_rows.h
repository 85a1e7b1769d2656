/* The files that upstreams list, in the catalog. */
#pragma once

#include "catalog/catalog.h"
#include "pkg/package.h"

struct upstream_file {
    int64_t id; /* 0 for a new one */
    const char *upstream;
    uint32_t places; /* a bit for each of the upstream's URLs whose page lists it */
    /* Why it is not listed here: "gone", "young", "changed" for other bytes at the URL of a build,
     * or "copy" for the bytes of another row. Otherwise NULL. */
    const char *withheld;
    const char *url, *filename; /* as the upstream has them */
    const char *tag;            /* of its release on GitHub; or NULL */
    const char *sha256;         /* as listed, or of the bytes first seen; or NULL */
    const char *stand_in;       /* for the hash in its URL here, if it was listed without one */
    uint64_t size;              /* 0 if it is not known */
    const char *uploaded, *yanked, *requires_python;
    const char *metadata_sha256; /* NULL if none is offered; empty if without a hash */
    const char *metadata;        /* NULL unless it was fetched */
    struct package package;      /* as far as it is known without the bytes */
};

struct upstream_files LIST_OF(struct upstream_file);

/* What its URL here has in the place of a hash. */
static inline const char *upstream_file_key(const struct upstream_file *file)
{
    return file->sha256 ? file->sha256 : file->stand_in;
}

/* Oldest row first. With `release`, only those of that version, whatever their local part. */
MUST_CHECK bool upstream_file_rows_of(struct txn *txn, const char *upstream, const char *project,
                                      const struct version *release, struct upstream_files *files);
/* By hash or stand-in, and by name. Listed ones come first, and none has its `metadata`. */
MUST_CHECK bool upstream_file_rows_at(struct txn *txn, const char *key,
                                      struct upstream_files *files);
MUST_CHECK bool upstream_file_rows_named(struct txn *txn, const char *upstream,
                                         const struct filename *name, struct upstream_files *files);
/* ERROR_NOT_FOUND if it has gone. */
MUST_CHECK bool upstream_file_rows_get(struct txn *txn, int64_t id, struct upstream_file *file);
/* The time of the oldest that is too young, in seconds since 1970; or 0. "" is any project. */
MUST_CHECK bool upstream_file_rows_first_young(struct txn *txn, const char *upstream,
                                               const char *project, int64_t *time);

/* None of these three renews a stamp. `*has_changed` is only ever set. */
MUST_CHECK bool upstream_file_rows_save(struct txn *txn, const struct upstream_file *file,
                                        bool *has_changed);
MUST_CHECK bool upstream_file_rows_save_metadata(struct txn *txn, const struct upstream_file *file);
MUST_CHECK bool upstream_file_rows_remove(struct txn *txn, const struct upstream_file *file);

/* The cache. */
MUST_CHECK bool upstream_file_rows_note_use(struct txn *txn, const char *sha256,
                                            int64_t milliseconds);
MUST_CHECK bool upstream_file_rows_cached_bytes(struct txn *txn, uint64_t *bytes);
/* The first few of those that can be fetched again. */
MUST_CHECK bool upstream_file_rows_least_used(struct txn *txn, struct strings *hashes);
