/* Where a repository's files are. The catalog says so, and the settings only say how to get there,
 * so that no process can put a file where the others do not look. */
#pragma once

#include "blob/blob.h"
#include "client/s3.h"
#include "registry/core/registry.h"

/* Takes the bucket from the settings, if they name one. The arena owns it. */
MUST_CHECK bool store_configure(struct arena *arena, struct registry *registry,
                                const struct s3_settings *settings, struct error *err);

/* Fails if the files are in a bucket that the settings do not name. */
MUST_CHECK bool store_check_settings(struct op *op);

MUST_CHECK bool store_find(struct op *op, struct txn *txn, const struct blob_store **store);

/* The repository's folder in the bucket, whether or not the files are there yet. */
MUST_CHECK bool store_find_bucket(struct op *op, struct txn *txn, const struct blob_store **store);

/* Where a new file goes. A repository without files adopts the bucket of its settings here. */
MUST_CHECK bool store_choose(struct op *op, const struct blob_store **store);

/* In the transaction that records a new file: is that still where it belongs? */
MUST_CHECK bool store_confirm(struct op *op, struct txn *txn, const struct blob_store *store);
