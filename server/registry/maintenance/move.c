#include "registry/maintenance/move.h"

#include "catalog/repository_rows.h"
#include "registry/core/audit_log.h"
#include "registry/files/store.h"

/* Never away from the bucket, which an upload may just have made an empty repository adopt. */
static bool set_store(struct op *op, const char *store)
{
    AUTO_TXN struct txn txn = {0};
    struct repository repository;

    if (!op_begin(op, &txn, TXN_WRITE) || !repository_rows_read(&txn, &repository))
        return false;
    return text_equal(repository.store, "s3") || text_equal(repository.store, store)
           || (repository_rows_set_store(&txn, store)
               && audit_log_commit(op, &txn, "repository.move", store, NULL));
}

static bool copy_all(struct op *op, const struct blob_store *bucket, struct report *report)
{
    report->files = 0;
    return inventory_copy(op, (struct copying){op->registry->blobs, bucket, .report = report})
           && (!report->damaged
               || FAIL(op->err, ERROR_CONFLICT,
                       "the repository stays on the disk, since files are damaged; upload those "
                       "again or delete them, then move again"));
}

/* Uploads go on during the first pass, and are refused during the second, which takes those along.
 */
bool move_to_bucket(struct op *op, struct report *report)
{
    const struct blob_store *present, *bucket;
    AUTO_FD int hold = -1;
    AUTO_TXN struct txn txn = {0};

    if (!op->registry->bucket)
        return FAIL(op->err, ERROR_INVALID, "--s3-url is missing; name the bucket to move to");
    if (!blob_store_hold(op->registry->blobs, BLOB_HOLD_ALONE, &hold, op->err)
        || !op_begin(op, &txn, TXN_READ) || !store_find(op, &txn, &present)
        || !store_find_bucket(op, &txn, &bucket))
        return false;
    txn_end(&txn);
    if (blob_store_is_remote(present)) {
        report->tell("The files are in the bucket already.");
        return true;
    }
    if (copy_all(op, bucket, report) && set_store(op, "moving") && copy_all(op, bucket, report)
        && set_store(op, "s3"))
        return true;

    struct error cause = *op->err;
    if (!set_store(op, "disk"))
        report->tell("Uploads may be refused until a move has run to its end.");
    *op->err = cause;
    return false;
}
