#include "registry/upstream/cache.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/date.h"
#include "base/file.h"
#include "base/log.h"
#include "catalog/build_rows.h"
#include "catalog/file_rows.h"
#include "catalog/upstream_file_rows.h"
#include "registry/files/store.h"

enum { HASH_SIZE = 64, USE_PLACES = 4096 };

struct cache {
    uint64_t capacity;
    pthread_mutex_t uses_lock, trim_lock;
    /* By the start of the hash. Of two files that meet between two trims, one seems unused. */
    struct use {
        char sha256[HASH_SIZE + 1];
        int64_t milliseconds;
    } * uses;
};

static void release_cache(void *cache)
{
    free(((struct cache *)cache)->uses);
}

struct cache *cache_new(struct arena *arena, uint64_t capacity)
{
    struct cache *cache = ARENA_NEW(arena, struct cache);

    *cache = (struct cache){capacity, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, NULL};
    arena_defer(arena, release_cache, cache);
    return cache;
}

void cache_note_use(const struct registry *registry, const char *sha256)
{
    struct cache *cache = registry->cache;
    struct use use = {.milliseconds = date_milliseconds_since_1970()};

    if (!cache)
        return;
    snprintf(use.sha256, sizeof use.sha256, "%s", sha256);
    pthread_mutex_lock(&cache->uses_lock);
    cache->uses = cache->uses ? cache->uses : calloc(USE_PLACES, sizeof use);
    if (cache->uses)
        cache->uses[strtoul(use.sha256 + HASH_SIZE - 4, NULL, 16) % USE_PLACES] = use;
    pthread_mutex_unlock(&cache->uses_lock);
}

static bool record_uses(struct op *op)
{
    AUTO_TXN struct txn txn = {0};
    struct cache *cache = op->registry->cache;

    pthread_mutex_lock(&cache->uses_lock);
    struct use *uses = cache->uses;
    cache->uses = NULL;
    pthread_mutex_unlock(&cache->uses_lock);
    if (!uses)
        return true;
    arena_defer(op->arena, free, uses);
    if (!op_begin(op, &txn, TXN_WRITE))
        return false;
    for (size_t i = 0; i < USE_PLACES; i++)
        if (uses[i].milliseconds
            && !upstream_file_rows_note_use(&txn, uses[i].sha256, uses[i].milliseconds))
            return false;
    return txn_commit_heartbeat(&txn);
}

/* A twentieth of the disk, and at most 1 GiB, stays free for the catalog and small uploads. */
static bool disk_has(const struct registry *registry, uint64_t wanted)
{
    struct statvfs disk;

    if (statvfs(blob_scratch_folder(registry->blobs), &disk) != 0)
        return true;
    uint64_t share = disk.f_blocks * disk.f_frsize / 20;
    return disk.f_bavail * disk.f_frsize >= wanted + (share < GIB ? share : GIB);
}

/* Under the file's lock, so that no upload or fetch can want it before it is gone. */
static bool evict(struct op *op, const char *sha256, uint64_t *bytes)
{
    AUTO_ARENA struct arena locked = {0};
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;
    struct wanted_files others;
    struct build *build;

    if (!blob_lock(&locked, op->registry->blobs, sha256, op->err) || !op_begin(op, &txn, TXN_URGENT)
        || !store_find(op, &txn, &store) || !build_rows_find(&txn, sha256, &build))
        return false;
    if (!build || build->keeping != KEEPING_CACHED)
        return true;
    build->keeping = KEEPING_EVICTED;
    *bytes -= build->size < *bytes ? build->size : *bytes;
    return build_rows_update_listing(&txn, build) && file_rows_forget(&txn, sha256)
           && file_rows_wanted(&txn, sha256, &others) && txn_commit(&txn)
           && (others.count || blob_remove(store, sha256, op->err));
}

struct survey {
    uint64_t bytes, wanted;
    struct strings least_used;
};

static bool is_over(const struct op *op, const struct survey *survey)
{
    return survey->bytes > op->registry->cache->capacity
           || (survey->bytes && !disk_has(op->registry, survey->wanted));
}

static bool take_survey(struct op *op, struct survey *survey)
{
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;

    survey->least_used.count = 0;
    if (!op_begin(op, &txn, TXN_READ) || !upstream_file_rows_cached_bytes(&txn, &survey->bytes)
        || !store_find(op, &txn, &store))
        return false;
    /* Evicting from a bucket makes no room on the disk. */
    return !(blob_store_is_remote(store) ? survey->bytes > op->registry->cache->capacity
                                         : is_over(op, survey))
           || upstream_file_rows_least_used(&txn, &survey->least_used);
}

static bool trim(struct op *op, uint64_t wanted)
{
    struct survey survey = {.wanted = wanted};
    AUTO_FD int hold = -1;

    if (!record_uses(op) && op->err->kind != ERROR_NO_SPACE)
        return false;
    while (take_survey(op, &survey)) {
        if (!survey.least_used.count)
            return true;
        /* A backup needs the files that its copy of the catalog wants. The next trim makes up. */
        if (hold < 0
            && !blob_store_hold(op->registry->blobs, BLOB_HOLD_ALONE_AT_ONCE, &hold, op->err))
            return op->err->kind == ERROR_UNAVAILABLE;
        EACH_STRING(sha256, survey.least_used)
            if (is_over(op, &survey) && !evict(op, sha256, &survey.bytes))
                return false;
    }
    return false;
}

void cache_trim(const struct op *op, uint64_t wanted)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    struct op own = {op->registry, &arena, &err, .actor.scope = SCOPE_ADMIN};
    struct cache *cache = op->registry->cache;

    if (!cache)
        return;
    pthread_mutex_lock(&cache->trim_lock);
    if (!trim(&own, wanted))
        log_line("cannot trim the cache: %s", err.message);
    pthread_mutex_unlock(&cache->trim_lock);
}

void cache_give_way(const struct op *op, uint64_t wanted)
{
    if (op->registry->cache && !disk_has(op->registry, wanted))
        cache_trim(op, wanted);
}

bool cache_find_room(const struct op *op, uint64_t wanted)
{
    cache_give_way(op, wanted);
    return disk_has(op->registry, wanted)
           || FAIL(op->err, ERROR_NO_SPACE,
                   "the disk is too full to take more from upstreams; make room on it");
}

bool cache_measure(struct op *op, uint64_t *bytes)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && upstream_file_rows_cached_bytes(&txn, bytes);
}
