/* The store in an S3-compatible bucket. */
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "blob/backend.h"
#include "client/s3.h"

static bool put(const struct blob_store *store, struct blob blob, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return s3_put(store->bucket, backend_path(&scratch, store, blob.sha256), blob.fd, blob.size,
                  err);
}

/* The object has had its name since it was put. */
static bool commit(const struct blob_store *store, const char *sha256, const char *path,
                   struct error *err)
{
    (void)store, (void)sha256;
    return file_remove(path, err);
}

static bool measure(const struct blob_store *store, const char *sha256, bool *found, uint64_t *size,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return s3_measure(store->bucket, backend_path(&scratch, store, sha256), found, size, err);
}

static bool stream(const struct blob_store *store, const char *sha256, uint64_t offset,
                   uint64_t size, struct byte_sink sink, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return s3_get(store->bucket, backend_path(&scratch, store, sha256), offset, size, sink, err);
}

static bool fetch(const struct blob_store *store, struct blob blob, int *fd, struct error *err)
{
    return blob_expect(store, blob, err) && file_open_unnamed(store->scratch, fd, err)
           && stream(store, blob.sha256, 0, blob.size, file_as_sink(fd), err)
           && (lseek(*fd, 0, SEEK_SET) == 0 || FAIL_ERRNO(err, "cannot rewind a temporary file"));
}

static bool list(const struct blob_store *store, struct arena *arena, const char *shard,
                 struct blobs *blobs, struct error *err)
{
    const char *prefix = text_format(arena, "%s/%s/", store->files, shard);
    struct s3_objects objects;

    if (!s3_list(store->bucket, arena, prefix, &objects, err))
        return false;
    EACH(object, objects)
        PUSH(arena, *blobs, {text_after(object->key, prefix), object->size, -1});
    return true;
}

static bool remove_object(const struct blob_store *store, const char *sha256, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return s3_delete(store->bucket, backend_path(&scratch, store, sha256), err);
}

struct blob_store *blob_store_in_bucket(struct arena *arena, const struct blob_store *disk,
                                        struct s3_bucket *bucket, const char *folder)
{
    static const struct blob_backend backend = {put,    commit, measure,      fetch,
                                                stream, list,   remove_object};
    return ARENA_MAKE(arena, struct blob_store, &backend, folder, disk->scratch, .bucket = bucket);
}

const char *blob_signed_url(const struct blob_store *store, struct arena *arena, const char *sha256,
                            const char *filename, time_t start, int seconds)
{
    return s3_signed_url(store->bucket, arena, backend_path(arena, store, sha256), filename, start,
                         seconds);
}

bool blob_drop_unfinished(const struct blob_store *store, size_t *count, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pairs uploads = {0};

    *count = 0;
    if (store->bucket
        && !s3_list_unfinished(store->bucket, &scratch, text_format(&scratch, "%s/", store->files),
                               &uploads, err))
        return false;
    EACH(upload, uploads) {
        AUTO_ARENA struct arena locked = {0};
        const char *sha256 = text_base_name(upload->key);
        if (!digest_is_sha256(sha256)
            || !text_equal(upload->key, backend_path(&locked, store, sha256)))
            continue;
        /* One that is under way holds the lock until it has ended. */
        if (!blob_lock(&locked, store, sha256, err) || !s3_abort(store->bucket, *upload, err))
            return false;
        ++*count;
    }
    return true;
}
