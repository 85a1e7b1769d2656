/* What the cache holds of upstreams, and what of it has gone unused the longest. */
#pragma once

#include "catalog/catalog.h"

struct cache_bytes {
    uint64_t files;
    uint64_t rows; /* an estimate, for lists of files, metadata and the facts of fetched files */
};

MUST_CHECK bool cache_rows_measure(struct txn *txn, struct cache_bytes *bytes);
/* Counts the rows of a build that was just fetched. */
MUST_CHECK bool cache_rows_weigh_build(struct txn *txn, int64_t id);

/* Times are in milliseconds since 1970. A list with a time to come is not dropped until then. */
MUST_CHECK bool cache_rows_note_file(struct txn *txn, const char *sha256, int64_t time);
MUST_CHECK bool cache_rows_note_list(struct txn *txn, const char *project, int64_t time);

struct spare_files {
    struct {
        const char *sha256;
        uint64_t size;
    } * items;
    size_t count;
    uint64_t bytes; /* of all that can be spared, and not only of these */
};

/* The first few that can be fetched again, or were withdrawn. Those above `capacity` come early. */
MUST_CHECK bool cache_rows_spare_files(struct txn *txn, uint64_t capacity,
                                       struct spare_files *files);

struct spare_row {
    const char *project; /* whose list it is; or NULL */
    int64_t file;        /* whose metadata it is otherwise */
};

struct spare_rows LIST_OF(struct spare_row);

MUST_CHECK bool cache_rows_spare_rows(struct txn *txn, struct spare_rows *spare);
/* The hashes of the withdrawn builds that are kept in that way. */
MUST_CHECK bool cache_rows_withdrawn(struct txn *txn, enum storage_state storage,
                                     struct strings *hashes);

MUST_CHECK bool cache_rows_drop_metadata(struct txn *txn, int64_t file);
/* Drops about `most` rows of a project's list, but nothing that is stored or was decided here. The
 * list is read anew before its next use. */
MUST_CHECK bool cache_rows_drop_list(struct txn *txn, const char *project, int64_t most,
                                     bool *is_done);
/* After that, drops a name of the catch-all index that has nothing left. */
MUST_CHECK bool cache_rows_drop_project(struct txn *txn, const char *project);
