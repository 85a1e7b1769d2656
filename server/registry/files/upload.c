#include "registry/files/upload.h"

#include "base/file.h"
#include "base/log.h"
#include "catalog/file_rows.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/files/store.h"

bool upload_begin_unkept(struct op *op, struct upload **upload)
{
    *upload = ARENA_MAKE(op->arena, struct upload, .op = op);
    return blob_begin(op->arena, op->registry->blobs, &(*upload)->writer, op->err);
}

bool upload_begin(struct op *op, struct upload **upload)
{
    *upload = NULL;
    return access_require(op, SCOPE_UPLOAD, "publishing")
           && catalog_check_writable(op->registry->catalog, op->err)
           && upload_begin_unkept(op, upload);
}

bool upload_receive(void *upload, const void *bytes, size_t size, struct error *err)
{
    return blob_write(((struct upload *)upload)->writer, bytes, size, err);
}

void upload_discard(struct upload *upload)
{
    if (upload && upload->writer)
        blob_discard(upload->writer);
}

bool upload_from_file(struct op *op, int fd, struct upload **upload)
{
    return upload_begin(op, upload)
           && file_stream(fd, 0, file_size(fd), (struct byte_sink){upload_receive, *upload},
                          op->err);
}

/* So that a file which will be refused is not sent to a bucket first. */
static bool rehearse(upload_recorder *record, void *context)
{
    AUTO_TXN struct txn txn = {0};
    struct upload_entry entry;

    return record(context, &txn, &entry);
}

bool upload_commit(struct op *op, struct txn *txn, const struct upload_entry *entry)
{
    if (!entry->action)
        return txn_commit(txn);
    return audit_log_commit(op, txn, entry->action, entry->subject, entry->details);
}

/* On the disk, the file gets its name after every check and before the commit. */
static bool commit(struct upload *upload, const struct blob_store *store, upload_recorder *record,
                   void *context)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = upload->op;
    struct upload_entry entry;

    return record(context, &txn, &entry) && store_confirm(op, &txn, store)
           && blob_commit(upload->writer, op->err) && upload_commit(op, &txn, &entry);
}

/* The object may have been there before, so whether it goes is for gc to decide. */
static void leave_to_gc(struct op op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};
    struct error err;

    op.err = &err;
    if (!op_begin(&op, &txn, TXN_WRITE) || !file_rows_forget(&txn, sha256) || !txn_commit(&txn))
        log_line("%s may stay in the bucket as an orphan: %s", sha256, err.message);
}

bool upload_store(struct upload *upload, upload_recorder *record, void *context)
{
    AUTO_ARENA struct arena locked = {0};
    struct op *op = upload->op;
    const char *sha256 = blob_finish(upload->writer).sha256;
    struct strings warnings = op->warnings;
    const struct blob_store *store;

    if (!store_choose(op, &store))
        return false;
    bool is_remote = blob_store_is_remote(store);
    if (is_remote) {
        op->warnings = (struct strings){0};
        bool admitted = rehearse(record, context);
        op->warnings = warnings;
        if (!admitted)
            return false;
    }
    if (!blob_lock(&locked, store, sha256, op->err) || !blob_sync(upload->writer, store, op->err))
        return false;
    if (commit(upload, store, record, context))
        return true;
    if (is_remote)
        leave_to_gc(*op, sha256);
    return false;
}
