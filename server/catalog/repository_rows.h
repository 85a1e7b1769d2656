/* The catalog as a whole: whose it is, whether it is sound, and copies of it. */
#pragma once

#include "base/text.h"
#include "catalog/catalog.h"

struct repository {
    const char *id;
    const char *store; /* "disk", "moving" or "s3" */
    const char *s3_folder;
    bool is_private; /* it was served with --private, and not with --public since */
};

MUST_CHECK bool repository_rows_read(struct txn *txn, struct repository *repository);
MUST_CHECK bool repository_rows_set_store(struct txn *txn, const char *store);
MUST_CHECK bool repository_rows_set_private(struct txn *txn, bool is_private);

/* Puts it on the disk, with a folder for a bucket that its original does not share. */
MUST_CHECK bool repository_rows_mark_restored(struct txn *txn);

/* What SQLite finds wrong with the database. Pages too broken to check are a failure. */
MUST_CHECK bool repository_rows_faults(struct txn *txn, struct strings *faults);

/* Writes the database, as this transaction sees it, into a new file. */
MUST_CHECK bool repository_rows_copy(struct txn *txn, const char *path);
