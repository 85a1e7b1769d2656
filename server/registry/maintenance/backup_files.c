/* Hashing every copy each night would take too long. So `checked/AB` records, for each copy in that
 * shard, the stamp that it had when it was last found whole, and whether it came from the cache. A
 * copy with another stamp is hashed. A record that is lost or torn costs only that time. */
#include "registry/maintenance/backup_files.h"

#include <fcntl.h>

#include "base/json.h"

struct update {
    struct backup_request request;
    struct copying copying;
    struct arena *arena;
    struct strings *unwanted;
};

struct record {
    json_t *before, *after; /* by hash */
    json_t *cached;         /* the hashes that the catalog says so of, as keys */
};

/* A disk that decays changes no time. So stamps also change once a month, shard after shard. */
static const char *stamp_of(const struct update *update, const struct shard *shard,
                            const char *sha256)
{
    enum { DAY = 24 * 60 * 60, DAYS = 30 };
    struct arena *arena = shard->op.arena;
    long long month = (time(NULL) / DAY + strtol(shard->name, NULL, 16)) / DAYS;
    const char *stamp = file_stamp(
        arena, text_format(arena, "%s/files/%s/%s", update->request.folder, shard->name, sha256));

    return text_format(arena, "%lld %s", month, stamp ? stamp : "missing");
}

static bool update_copy(const struct update *update, struct shard *shard, struct record *record,
                        const struct wanted_file *file, const struct blob *copy)
{
    struct copying copying = update->copying;
    const struct report before = *copying.report;
    const char *stamp = stamp_of(update, shard, file->sha256);
    const char *recorded = json_text_at(json_object_get(record->before, file->sha256), "stamp");

    copying.verify = update->request.verify || !text_equal(stamp, recorded);
    if (!inventory_copy_file(&copying, shard, file, copy))
        return false;
    if (copying.report->handled > before.handled)
        stamp = stamp_of(update, shard, file->sha256);
    if (copying.report->damaged > before.damaged)
        stamp = NULL;
    json_put_pack(record->after, file->sha256, "{ss? sb}", "stamp", stamp, "cached",
                  json_object_get(record->cached, file->sha256) != NULL);
    return true;
}

/* The catalog may have forgotten a cached file altogether. Its entry stays for as long as its copy,
 * in case this run is interrupted. */
static void judge_spare_copy(const struct update *update, struct record *record, const char *sha256)
{
    json_t *entry = json_object_get(record->before, sha256);

    if (entry)
        json_object_set(record->after, sha256, entry);
    if (update->request.prune || json_object_get(record->cached, sha256)
        || json_true_at(entry, "cached"))
        PUSH(update->arena, *update->unwanted, text_copy(update->arena, sha256));
}

static bool read_record(struct shard *shard, const char *path, struct record *record)
{
    AUTO_TXN struct txn txn = {0};
    struct arena *arena = shard->op.arena;
    json_t *before = json_load_file(path, 0, NULL);
    struct strings cached;

    *record = (struct record){json_keep(arena, before ? before : json_object()),
                              json_keep(arena, json_object()), json_keep(arena, json_object())};
    if (!op_begin(&shard->op, &txn, TXN_READ) || !file_rows_cached(&txn, shard->name, &cached))
        return false;
    EACH_STRING(sha256, cached)
        json_put(record->cached, sha256, json_true());
    return true;
}

static bool update_shard(void *context, struct shard *shard)
{
    const struct update *update = context;
    struct op *op = &shard->op;
    const char *folder = file_path_in(op->arena, update->request.folder, "checked");
    const char *path = file_path_in(op->arena, folder, shard->name);
    struct record record;
    struct blobs copies;

    if (!blob_list(update->copying.to, op->arena, shard->name, &copies, op->err)
        || !read_record(shard, path, &record))
        return false;
    EACH(file, shard->wanted)
        if (!update_copy(update, shard, &record, file, blob_find(copies, file->sha256)))
            return false;
    EACH(copy, copies)
        if (!inventory_wants(shard, copy->sha256))
            judge_spare_copy(update, &record, copy->sha256);
    if (json_equal(record.before, record.after))
        return true;
    return file_make_folder(folder, op->err)
           && file_save(path, O_TRUNC, json_to_text(op->arena, record.after, 0), op->err);
}

bool backup_files_update(struct op *op, struct backup_request request,
                         const struct blob_store *files, struct report *report, struct arena *arena,
                         struct strings *unwanted)
{
    struct update update = {request, {.to = files, .report = report}, arena, unwanted};

    return inventory_walk(op, update_shard, &update);
}
