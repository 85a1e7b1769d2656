/* Which stored files the catalog wants, and which it has given up. A `start` is that of a hash. */
#pragma once

#include "base/text.h"
#include "catalog/catalog.h"

struct wanted_file {
    const char *sha256;
    uint64_t size;
    const char *title; /* of a bundle or a patch; NULL for a build */
};

struct wanted_files LIST_OF(struct wanted_file);

/* By hash, each once. */
MUST_CHECK bool file_rows_wanted(struct txn *txn, const char *start, struct wanted_files *files);
MUST_CHECK bool file_rows_any_wanted(struct txn *txn, bool *any);

/* Those that are or were in the cache, whether or not they are wanted. */
MUST_CHECK bool file_rows_cached(struct txn *txn, const char *start, struct strings *hashes);
/* Gives up the cached files that can be fetched again. */
MUST_CHECK bool file_rows_evict_cached(struct txn *txn, size_t *count);

/* Those whose deletion is recorded. Some may be wanted again, or by another row. */
MUST_CHECK bool file_rows_forgotten(struct txn *txn, const char *start, struct strings *hashes);

/* Makes that record, and drops it. */
MUST_CHECK bool file_rows_forget(struct txn *txn, const char *sha256);
MUST_CHECK bool file_rows_settle(struct txn *txn, const char *sha256);
