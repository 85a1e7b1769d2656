#include "registry/files/store.h"

#include "catalog/file_rows.h"
#include "catalog/repository_rows.h"
#include "registry/core/audit_log.h"

bool store_configure(struct arena *arena, struct registry *registry,
                     const struct s3_settings *settings, struct error *err)
{
    return !settings->url || s3_open(arena, settings, &registry->bucket, err);
}

static bool in_bucket(struct op *op, const struct repository *repository,
                      const struct blob_store **store)
{
    if (!op->registry->bucket)
        return FAIL(op->err, ERROR_UNAVAILABLE,
                    "this repository keeps its files in a bucket; start wheelyard with --s3-url, "
                    "WHEELYARD_S3_ACCESS_KEY and WHEELYARD_S3_SECRET_KEY");
    *store = blob_store_in_bucket(op->arena, op->registry->blobs, op->registry->bucket,
                                  text_format(op->arena, "wheelyard/%s", repository->s3_folder));
    return true;
}

bool store_find(struct op *op, struct txn *txn, const struct blob_store **store)
{
    struct repository repository;

    *store = op->registry->blobs;
    return repository_rows_read(txn, &repository)
           && (!text_equal(repository.store, "s3") || in_bucket(op, &repository, store));
}

bool store_find_bucket(struct op *op, struct txn *txn, const struct blob_store **store)
{
    struct repository repository;

    return repository_rows_read(txn, &repository) && in_bucket(op, &repository, store);
}

bool store_check_settings(struct op *op)
{
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;

    return op_begin(op, &txn, TXN_READ) && store_find(op, &txn, &store);
}

static bool adopt_bucket(struct op *op, const struct blob_store **store)
{
    AUTO_TXN struct txn txn = {0};
    bool has_files;

    if (!op_begin(op, &txn, TXN_WRITE) || !store_find(op, &txn, store)
        || !file_rows_any_wanted(&txn, &has_files))
        return false;
    return has_files || blob_store_is_remote(*store)
           || (repository_rows_set_store(&txn, "s3") && store_find(op, &txn, store)
               && audit_log_commit(op, &txn, "repository.move", "s3", NULL));
}

bool store_choose(struct op *op, const struct blob_store **store)
{
    AUTO_TXN struct txn txn = {0};

    if (!op_begin(op, &txn, TXN_READ) || !store_find(op, &txn, store))
        return false;
    txn_end(&txn);
    return !op->registry->bucket || blob_store_is_remote(*store) || adopt_bucket(op, store);
}

bool store_confirm(struct op *op, struct txn *txn, const struct blob_store *store)
{
    struct repository repository;

    return repository_rows_read(txn, &repository)
           && (text_equal(repository.store, blob_store_is_remote(store) ? "s3" : "disk")
               || FAIL(op->err, ERROR_UNAVAILABLE,
                       "the files are being moved to a bucket; try again when 'wheelyard move' "
                       "has run to its end"));
}
