#include "registry/maintenance/inventory.h"

#include "catalog/build_rows.h"
#include "registry/files/store.h"

static bool load_shard(struct shard *shard)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(&shard->op, &txn, TXN_READ) && store_find(&shard->op, &txn, &shard->store)
           && file_rows_wanted(&txn, shard->name, &shard->wanted);
}

bool inventory_walk(struct op *op, bool (*visit)(void *context, struct shard *shard), void *context)
{
    for (unsigned number = 0; number < BLOB_SHARDS; number++) {
        AUTO_ARENA struct arena arena = {0};
        struct shard shard = {*op, .name = text_format(&arena, "%02x", number)};
        shard.op.arena = &arena;
        if (!load_shard(&shard) || !visit(context, &shard))
            return false;
    }
    return true;
}

struct blob inventory_blob(const struct wanted_file *file)
{
    return (struct blob){file->sha256, file->size, -1};
}

static int by_hash(const void *sha256, const void *file)
{
    return strcmp(sha256, ((const struct wanted_file *)file)->sha256);
}

bool inventory_wants(const struct shard *shard, const char *sha256)
{
    return SEARCH(shard->wanted, sha256, by_hash);
}

static const char *title_of(struct op *op, const struct wanted_file *file)
{
    AUTO_TXN struct txn txn = {0};
    struct build *build;

    if (file->title)
        return file->title;
    return op_begin(op, &txn, TXN_READ) && build_rows_find(&txn, file->sha256, &build) && build
               ? build->package.name.text
               : "a build";
}

void inventory_tell(struct op *op, const struct report *report, const char *verdict,
                    const struct wanted_file *file, const char *damage)
{
    report->tell(text_format(op->arena, "%s: %s %s (%s)", verdict, file->sha256, title_of(op, file),
                             damage));
}

bool inventory_copy_file(const struct copying *copying, struct shard *shard,
                         const struct wanted_file *file, const struct blob *copy)
{
    struct blob blob = inventory_blob(file);
    const char *of_copy = blob_compare(blob, copy), *damage;
    struct report *report = copying->report;
    struct error *err = shard->op.err;

    report->files++;
    if (!of_copy && copying->verify && !blob_verify(copying->to, blob, &of_copy, err))
        return false;
    if (!of_copy)
        return true;
    if (!blob_copy(copying->from ? copying->from : shard->store, copying->to, blob, &damage, err))
        return false;
    if (damage) {
        inventory_tell(&shard->op, report, "damaged", file, damage);
        report->damaged++;
        return true;
    }
    if (copy)
        inventory_tell(&shard->op, report, "repaired", file, of_copy);
    report->handled++;
    report->bytes += blob.size;
    return true;
}

static bool copy_shard(void *context, struct shard *shard)
{
    const struct copying *copying = context;
    struct blobs copies = {0};

    if (shard->wanted.count
        && !blob_list(copying->to, shard->op.arena, shard->name, &copies, shard->op.err))
        return false;
    EACH(file, shard->wanted)
        if (!inventory_copy_file(copying, shard, file, blob_find(copies, file->sha256)))
            return false;
    return true;
}

bool inventory_copy(struct op *op, struct copying copying)
{
    return inventory_walk(op, copy_shard, &copying);
}
