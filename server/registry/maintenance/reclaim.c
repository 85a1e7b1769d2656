#include "registry/maintenance/reclaim.h"

#include "catalog/build_rows.h"
#include "catalog/cache_rows.h"
#include "catalog/file_rows.h"
#include "registry/files/store.h"

/* Otherwise gc would find a record, and log a removal, for every file that was ever evicted. */
static bool record_removal(struct op *op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_URGENT) && file_rows_settle(&txn, sha256)
           && txn_commit_heartbeat(&txn);
}

/* Under the file's lock, so that no upload or fetch can want it before it is gone. */
bool reclaim_file(struct op *op, const char *sha256)
{
    AUTO_ARENA struct arena locked = {0};
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;
    struct wanted_files others;
    struct build *build;

    if (!blob_lock(&locked, op->registry->blobs, sha256, op->err) || !op_begin(op, &txn, TXN_URGENT)
        || !store_find(op, &txn, &store) || !build_rows_find(&txn, sha256, &build))
        return false;
    if (!build || build->storage != STORAGE_CACHED)
        return true;
    build->storage = STORAGE_EVICTED;
    /* Its rows can go with its project's list, which may have gone before it. */
    if (!build_rows_update_listing(&txn, build)
        || !cache_rows_note_list(&txn, build->package.name.project, 0)
        || !file_rows_forget(&txn, sha256) || !file_rows_wanted(&txn, sha256, &others)
        || !txn_commit(&txn))
        return false;
    return others.count || (blob_remove(store, sha256, op->err) && record_removal(op, sha256));
}

static bool drop_some(struct op *op, const char *project, int64_t rows, bool frees_name,
                      bool *is_done)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_URGENT) && cache_rows_drop_list(&txn, project, rows, is_done)
           && (!*is_done || !frees_name || cache_rows_drop_project(&txn, project))
           && txn_commit(&txn);
}

bool reclaim_list(struct op *op, const char *project, bool frees_name)
{
    enum { LARGEST_STEP = 1024, SMALLEST_STEP = 4 };
    int64_t rows = LARGEST_STEP;

    for (bool is_done = false; !is_done;) {
        if (drop_some(op, project, rows, frees_name, &is_done))
            continue;
        if (op->err->kind != ERROR_NO_SPACE || rows <= SMALLEST_STEP)
            return false;
        rows /= 4;
        is_done = false;
    }
    return true;
}
