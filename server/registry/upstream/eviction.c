#include "registry/upstream/eviction.h"

#include <sys/statvfs.h>

#include "catalog/cache_rows.h"
#include "registry/core/owner.h"
#include "registry/files/store.h"
#include "registry/maintenance/reclaim.h"
#include "registry/upstream/predictions.h"

/* A twentieth of the disk is kept free, and at most 1 GiB, besides what the catalog's log needs. */
struct disk_room eviction_disk_room(const struct registry *registry)
{
    struct statvfs disk;

    if (statvfs(blob_scratch_folder(registry->blobs), &disk) != 0)
        return (struct disk_room){INT64_MAX, 0};
    uint64_t share = disk.f_blocks * disk.f_frsize / 20;
    return (struct disk_room){disk.f_bavail * disk.f_frsize,
                              (share < GIB ? share : GIB) + catalog_log_size(registry->catalog)};
}

struct round {
    const struct eviction *eviction;
    struct op op; /* with an arena of its own */
    struct cache_bytes held;
    struct spare_files files;
    struct spare_rows rows;
    bool is_remote; /* evicting files makes no room on the disk */
    uint64_t freed; /* by rows, and not yet given back to the disk */
    bool has_evicted;
};

static bool is_over(const struct round *round)
{
    return round->held.files + round->eviction->arriving + eviction_counted_rows(round->held.rows)
           > round->eviction->capacity;
}

static bool is_pressed(const struct round *round)
{
    struct disk_room disk = eviction_disk_room(round->op.registry);

    return disk.free + round->freed < round->eviction->wanted + disk.kept;
}

static bool can_be_enough(const struct round *round)
{
    return eviction_disk_room(round->op.registry).free + eviction_counted_rows(round->held.rows)
               + (round->is_remote ? 0 : round->files.bytes)
           >= round->eviction->least;
}

static bool begin_round(struct round *round)
{
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;

    if (!op_begin(&round->op, &txn, TXN_READ) || !cache_rows_measure(&txn, &round->held)
        || !store_find(&round->op, &txn, &store))
        return false;
    round->is_remote = blob_store_is_remote(store);
    return !(is_over(round) || is_pressed(round))
           || (cache_rows_spare_files(&txn, round->eviction->capacity, &round->files)
               && cache_rows_spare_rows(&txn, &round->rows));
}

static bool evict_files(struct round *round)
{
    AUTO_FD int hold = -1;

    EACH(file, round->files) {
        if (!is_over(round) && (round->is_remote || !is_pressed(round)))
            break;
        /* A backup needs the files that its copy of the catalog wants. The next trim makes up. */
        if (hold < 0
            && !blob_store_hold(round->op.registry->blobs, BLOB_HOLD_ALONE_AT_ONCE, &hold,
                                round->op.err))
            return round->op.err->kind == ERROR_UNAVAILABLE;
        if (!reclaim_file(&round->op, file->sha256))
            return false;
        round->held.files -= file->size < round->held.files ? file->size : round->held.files;
        round->has_evicted = true;
    }
    return true;
}

/* What was told from it goes too, since that can be as large. */
static bool drop_metadata(struct op *op, int64_t id)
{
    AUTO_TXN struct txn txn = {0};
    struct upstream_file file;
    struct upstreams all;

    if (!op_begin(op, &txn, TXN_URGENT) || !upstream_rows_all(&txn, &all))
        return false;
    if (!upstream_file_rows_get(&txn, id, &file))
        return op->err->kind == ERROR_NOT_FOUND;
    return cache_rows_drop_metadata(&txn, id)
           && predictions_renew(&txn, owner_named(all, file.upstream), file) && txn_commit(&txn);
}

static bool drop_rows(struct round *round, struct spare_row spare)
{
    AUTO_TXN struct txn txn = {0};
    const struct eviction *eviction = round->eviction;
    struct op *op = &round->op;
    uint64_t before = round->held.rows;

    if (spare.project && !eviction->mark_dropping(op->registry->cache, spare.project))
        return true;
    bool is_dropped =
        spare.project ? reclaim_list(op, spare.project, true) : drop_metadata(op, spare.file);
    eviction->mark_dropping(op->registry->cache, NULL);
    if (!is_dropped || !op_begin(op, &txn, TXN_READ) || !cache_rows_measure(&txn, &round->held))
        return false;
    round->freed += before > round->held.rows ? before - round->held.rows : 0;
    round->has_evicted = true;
    return true;
}

/* Down to that many bytes at the most. */
static bool evict_rows(struct round *round, uint64_t floor)
{
    EACH(spare, round->rows) {
        if (round->held.rows <= EVICTION_FREE_ROWS + floor
            || !(is_over(round) || is_pressed(round)))
            break;
        if (!drop_rows(round, *spare))
            return false;
    }
    return true;
}

/* Rows are worth more than files of their size, so they may have a tenth of the cache. Each round
 * ends with the first kind that gives anything. */
static bool run_round(struct round *round)
{
    enum { ROWS_SHARE = 10 };

    if (!begin_round(round))
        return false;
    if (!can_be_enough(round))
        return true;
    if (!evict_rows(round, round->eviction->capacity / ROWS_SHARE)
        || (!round->has_evicted && !evict_files(round))
        || (!round->has_evicted && !evict_rows(round, 0)))
        return false;
    uint64_t freed = round->freed;
    round->freed = 0;
    /* A little room is left for the next rows, unless the disk needs it. */
    if (freed <= MIB && !(freed && is_pressed(round)))
        return true;
    return catalog_shrink(round->op.registry->catalog, round->op.err);
}

bool eviction_run(const struct eviction *eviction)
{
    for (;;) {
        AUTO_ARENA struct arena arena = {0};
        struct round round = {eviction, .op = *eviction->op};
        round.op.arena = &arena;
        if (!run_round(&round))
            return false;
        if (!round.has_evicted)
            return true;
    }
}
