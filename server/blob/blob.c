/* Reading and upkeep, as far as they are the same in both stores. */
#include "blob/blob.h"

#include "base/digest.h"
#include "base/text.h"
#include "blob/backend.h"

bool blob_store_is_remote(const struct blob_store *store)
{
    return store->bucket != NULL;
}

const char *backend_path(struct arena *arena, const struct blob_store *store, const char *sha256)
{
    return text_format(arena, "%s/%.2s/%s", store->files, sha256, sha256);
}

bool backend_require_whole(const char *sha256, const char *damage, struct error *err)
{
    return !damage
           || FAIL(err, ERROR_INTERNAL,
                   "the stored file %s is damaged (%s); upload it again to repair it", sha256,
                   damage);
}

const char *blob_compare(struct blob wanted, const struct blob *found)
{
    if (!found)
        return "missing";
    return found->size == wanted.size ? NULL : "wrong size";
}

static bool measure(const struct blob_store *store, struct blob blob, const char **damage,
                    struct error *err)
{
    struct blob stored = {0};
    bool found;

    if (!store->backend->measure(store, blob.sha256, &found, &stored.size, err))
        return false;
    *damage = blob_compare(blob, found ? &stored : NULL);
    return true;
}

bool blob_expect(const struct blob_store *store, struct blob blob, struct error *err)
{
    const char *damage;

    return measure(store, blob, &damage, err) && backend_require_whole(blob.sha256, damage, err);
}

bool blob_open(const struct blob_store *store, const char *sha256, uint64_t size, int *fd,
               struct error *err)
{
    *fd = -1;
    if (store->backend->open(store, (struct blob){sha256, size, -1}, fd, err))
        return true;
    file_close(fd);
    return false;
}

static bool fill(void *next, const void *bytes, size_t size, UNUSED struct error *err)
{
    *(void **)next = mempcpy(*(void **)next, bytes, size);
    return true;
}

bool blob_read(const struct blob_store *store, const char *sha256, uint64_t offset, void *bytes,
               size_t size, struct error *err)
{
    return store->backend->stream(store, sha256, offset, size, (struct byte_sink){fill, &bytes},
                                  err);
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct blob *)left)->sha256, ((const struct blob *)right)->sha256);
}

bool blob_list(const struct blob_store *store, struct arena *arena, const char *shard,
               struct blobs *blobs, struct error *err)
{
    struct blobs all = {0};

    *blobs = (struct blobs){0};
    if (!store->backend->list(store, arena, shard, &all, err))
        return false;
    EACH(blob, all)
        if (digest_is_sha256(blob->sha256) && text_starts(blob->sha256, shard))
            PUSH(arena, *blobs, *blob);
    SORT(*blobs, by_name);
    return true;
}

const struct blob *blob_find(struct blobs blobs, const char *sha256)
{
    return SEARCH(blobs, &(struct blob){.sha256 = sha256}, by_name);
}

/* A stored file on its way into a digest, or into a writer, which has a digest of its own. */
struct reading {
    struct digest *digest;
    struct blob_writer *writer;
    bool writer_failed;
};

static bool take(void *context, const void *bytes, size_t size, struct error *err)
{
    struct reading *reading = context;

    if (reading->writer)
        reading->writer_failed = !blob_write(reading->writer, bytes, size, err);
    else
        digest_add(reading->digest, bytes, size);
    return !reading->writer_failed;
}

static bool read_whole(const struct blob_store *store, struct blob blob, struct reading reading,
                       const char **damage, struct error *err)
{
    if (!measure(store, blob, damage, err))
        return false;
    if (*damage)
        return true;
    if (!store->backend->stream(store, blob.sha256, 0, blob.size,
                                (struct byte_sink){take, &reading}, err)) {
        /* A bad sector is the file's fault. A bucket that is down is not. */
        *damage = "unreadable";
        return !reading.writer_failed && !blob_store_is_remote(store);
    }
    if (!text_equal(blob.sha256, reading.writer ? blob_finish(reading.writer).sha256
                                                : digest_finish(reading.digest)))
        *damage = "wrong hash";
    return true;
}

bool blob_verify(const struct blob_store *store, struct blob blob, const char **damage,
                 struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return read_whole(store, blob,
                      (struct reading){.digest = digest_start(&scratch, DIGEST_SHA256)}, damage,
                      err);
}

/* Needs no room on the disk, which may be why the files are leaving it. */
static bool send_to_bucket(const struct blob_store *from, const struct blob_store *to,
                           struct blob blob, const char **damage, struct error *err)
{
    AUTO_FD int fd = -1;

    return blob_verify(from, blob, damage, err)
           && (*damage
               || (blob_open(from, blob.sha256, blob.size, &fd, err)
                   && to->backend->sync(to, (struct blob){blob.sha256, blob.size, fd}, err)));
}

bool blob_copy(const struct blob_store *from, const struct blob_store *to, struct blob blob,
               const char **damage, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct blob_writer *writer;

    if (blob_store_is_remote(to))
        return send_to_bucket(from, to, blob, damage, err);
    return blob_begin(&scratch, to, &writer, err)
           && read_whole(from, blob, (struct reading){.writer = writer}, damage, err)
           && (*damage || (blob_sync(writer, to, err) && blob_commit(writer, err)));
}

bool blob_remove(const struct blob_store *store, const char *sha256, struct error *err)
{
    return store->backend->remove(store, sha256, err);
}
