#include "registry/maintenance/gc.h"

#include "catalog/build_rows.h"
#include "catalog/cache_rows.h"
#include "registry/core/audit_log.h"
#include "registry/files/store.h"
#include "registry/maintenance/reclaim.h"

struct collecting {
    struct gc_request request;
    struct report *report;
    size_t orphans_kept;
    bool lacked_room; /* to record a removal */
};

enum fate { FATE_WANTED, FATE_FORGOTTEN, FATE_UNKNOWN };

/* Under the file's lock no upload can make it wanted, so this holds until it is removed. */
static bool find_fate(struct op *op, const char *sha256, enum fate *fate)
{
    AUTO_TXN struct txn txn = {0};
    struct wanted_files wanted;
    struct strings forgotten;

    if (!op_begin(op, &txn, TXN_READ) || !file_rows_wanted(&txn, sha256, &wanted)
        || !file_rows_forgotten(&txn, sha256, &forgotten))
        return false;
    *fate = wanted.count ? FATE_WANTED : forgotten.count ? FATE_FORGOTTEN : FATE_UNKNOWN;
    return true;
}

static bool record(struct op *op, bool (*write)(struct txn *txn, const char *sha256),
                   const char *action, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_URGENT) && write(&txn, sha256)
           && audit_log_commit(op, &txn, action, sha256, NULL);
}

/* `stored` is NULL if only the record of its deletion is left. */
static bool collect_file(struct collecting *collecting, const struct shard *shard,
                         const char *sha256, const struct blob *stored)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = shard->op;
    struct report *report = collecting->report;
    bool dry_run = collecting->request.dry_run;
    enum fate fate;

    op.arena = &arena;
    if (!blob_lock(&arena, shard->store, sha256, op.err) || !find_fate(&op, sha256, &fate))
        return false;
    bool is_orphan = fate == FATE_UNKNOWN;
    if (fate == FATE_WANTED || (is_orphan && (!stored || !collecting->request.orphans))) {
        collecting->orphans_kept += is_orphan && stored;
        return true;
    }
    /* A commit whose sync failed can still appear after a crash, until another one overwrites it.
     * So an orphan, which may be the file of such a commit, is given up in writing before it goes.
     */
    if (!dry_run
        && ((is_orphan && !record(&op, file_rows_forget, "file.forget", sha256))
            || !blob_remove(shard->store, sha256, op.err)))
        return false;
    if (stored) {
        report->tell(text_format(&arena, "%s: %s (%s)", dry_run ? "would remove" : "removed",
                                 sha256, is_orphan ? "orphan" : "deleted"));
        report->handled++;
        report->bytes += stored->size;
    }
    return dry_run || record(&op, file_rows_settle, "file.remove", sha256);
}

/* A full disk must not stop the one command that makes room on it. */
static bool collect_or_go_on(struct collecting *collecting, const struct shard *shard,
                             const char *sha256, const struct blob *stored)
{
    if (inventory_wants(shard, sha256) || collect_file(collecting, shard, sha256, stored))
        return true;
    collecting->lacked_room = true;
    return shard->op.err->kind == ERROR_NO_SPACE;
}

static bool collect_shard(void *context, struct shard *shard)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = &shard->op;
    struct strings forgotten;
    struct blobs stored;

    if (!blob_list(shard->store, op->arena, shard->name, &stored, op->err)
        || !op_begin(op, &txn, TXN_READ) || !file_rows_forgotten(&txn, shard->name, &forgotten))
        return false;
    txn_end(&txn);
    EACH(blob, stored)
        if (!collect_or_go_on(context, shard, blob->sha256, blob))
            return false;
    EACH_STRING(sha256, forgotten)
        if (!blob_find(stored, sha256) && !collect_or_go_on(context, shard, sha256, NULL))
            return false;
    return true;
}

static bool clear_leftovers(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;
    size_t unfinished;

    blob_clear_leftovers(op->registry->blobs);
    if (!op_begin(op, &txn, TXN_READ) || !store_find(op, &txn, &store))
        return false;
    txn_end(&txn);
    if (!blob_drop_unfinished(store, &unfinished, op->err))
        return false;
    if (unfinished)
        report->tell(text_format(op->arena, "dropped unfinished uploads: %zu", unfinished));
    return true;
}

/* What its upstream removed may be malware. Only an admin gives up a synced file, though. */
static bool collect_withdrawn(struct op *op, enum storage_state storage,
                              struct collecting *collecting)
{
    AUTO_TXN struct txn txn = {0};
    struct report *report = collecting->report;
    bool dry_run = collecting->request.dry_run;
    struct builds builds = {0};
    struct strings hashes;
    struct build *build;

    if (!op_begin(op, &txn, TXN_READ) || !cache_rows_withdrawn(&txn, storage, &hashes))
        return false;
    EACH_STRING(sha256, hashes) {
        if (!build_rows_find(&txn, sha256, &build))
            return false;
        PUSH(op->arena, builds, *build);
    }
    txn_end(&txn);
    EACH(each, builds) {
        if (storage == STORAGE_SYNCED) {
            report->tell(text_format(op->arena,
                                     "kept: %s (%s is synced, and was removed by its upstream; "
                                     "'wheelyard delete' gives it up)",
                                     each->key, each->package.name.text));
            continue;
        }
        if (!dry_run && !reclaim_file(op, each->key))
            return false;
        report->tell(text_format(op->arena, "%s: %s (removed by its upstream)",
                                 dry_run ? "would remove" : "removed", each->key));
        report->handled++;
        report->bytes += each->size;
    }
    return true;
}

/* Neither is needed for gc to have done its work, so a full disk is no failure. */
static bool shrink_catalog(struct op *op)
{
    struct catalog *catalog = op->registry->catalog;

    return (catalog_make_shrinkable(catalog, op->err) && catalog_shrink(catalog, op->err))
           || op->err->kind == ERROR_NO_SPACE;
}

bool gc_collect(struct op *op, struct gc_request request, struct report *report,
                size_t *orphans_kept)
{
    struct collecting collecting = {request, .report = report};
    AUTO_FD int hold = -1;

    if (!blob_store_hold(op->registry->blobs, BLOB_HOLD_ALONE, &hold, op->err)
        || (!request.dry_run && !clear_leftovers(op, report))
        || !inventory_walk(op, collect_shard, &collecting)
        || !collect_withdrawn(op, STORAGE_CACHED, &collecting)
        || !collect_withdrawn(op, STORAGE_SYNCED, &collecting)
        || (!request.dry_run && !shrink_catalog(op)))
        return false;
    *orphans_kept = collecting.orphans_kept;
    return !collecting.lacked_room
           || FAIL(op->err, ERROR_NO_SPACE,
                   "the disk was too full to record every removal; run gc again");
}
