/* The store in the repository's own folder. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "blob/backend.h"

static bool sync_file(const struct blob_store *store, struct blob blob, struct error *err)
{
    return fsync(blob.fd) == 0 || FAIL_ERRNO(err, "cannot sync a file in %s", store->scratch);
}

/* That a folder exists does not show that whoever made it lived to sync it. */
static bool prepare_shard(const struct blob_store *store, const char *sha256, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *shard = text_slice(&scratch, sha256, 2);
    const char *path = text_format(&scratch, "%s/%s", store->files, shard);
    _Atomic bool *is_durable = &store->shard_is_durable[strtol(shard, NULL, 16)];

    if (!file_make_folder(path, err))
        return false;
    if (*is_durable)
        return true;
    if (!file_sync_folder(store->files, err)
        || !file_sync_folder(text_format(&scratch, "%s/..", store->files), err))
        return false;
    *is_durable = true;
    return true;
}

static bool commit(const struct blob_store *store, const char *sha256, const char *path,
                   struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return prepare_shard(store, sha256, err)
           && file_rename(path, backend_path(&scratch, store, sha256), err);
}

static bool measure(const struct blob_store *store, const char *sha256, bool *found, uint64_t *size,
                    struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = backend_path(&scratch, store, sha256);
    struct stat status;

    *found = stat(path, &status) == 0;
    *size = *found ? (uint64_t)status.st_size : 0;
    return *found || errno == ENOENT || FAIL_ERRNO(err, "cannot look at %s", path);
}

static bool open_file(const struct blob_store *store, struct blob blob, int *fd, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct blob found = {0};

    return file_open(backend_path(&scratch, store, blob.sha256), fd, &found.size, err)
           && backend_require_whole(blob.sha256, blob_compare(blob, &found), err);
}

static bool stream(const struct blob_store *store, const char *sha256, uint64_t offset,
                   uint64_t size, struct byte_sink sink, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_FD int fd = -1;
    uint64_t whole;

    return file_open(backend_path(&scratch, store, sha256), &fd, &whole, err)
           && file_stream(fd, offset, size, sink, err);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

static bool list(const struct blob_store *store, struct arena *arena, const char *shard,
                 struct blobs *blobs, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *path = text_format(&scratch, "%s/%s", store->files, shard);
    DIR *folder = opendir(path);
    struct stat status;

    if (!folder)
        return errno == ENOENT || FAIL_ERRNO(err, "cannot list %s", path);
    arena_defer(&scratch, close_folder, folder);
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));)
        if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 && S_ISREG(status.st_mode))
            PUSH(arena, *blobs, {text_copy(arena, entry->d_name), (uint64_t)status.st_size, -1});
    return !errno || FAIL_ERRNO(err, "cannot list %s", path);
}

/* Not synced: a file that a crash brings back is only an orphan. */
static bool remove_file(const struct blob_store *store, const char *sha256, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    return file_remove(backend_path(&scratch, store, sha256), err);
}

bool blob_folder_has_files(const char *folder)
{
    AUTO_ARENA struct arena scratch = {0};

    for (unsigned shard = 0; shard < BLOB_SHARDS; shard++)
        if (access(text_format(&scratch, "%s/files/%02x", folder, shard), F_OK) == 0)
            return true;
    return false;
}

bool blob_store_open(struct arena *arena, const char *folder, struct blob_store **store,
                     struct error *err)
{
    static const struct blob_backend disk = {sync_file, commit, measure,    open_file,
                                             stream,    list,   remove_file};

    *store = ARENA_NEW(arena, struct blob_store);
    **store = (struct blob_store){.backend = &disk,
                                  .files = text_format(arena, "%s/files", folder),
                                  .scratch = text_format(arena, "%s/tmp", folder),
                                  .shard_is_durable =
                                      arena_alloc(arena, BLOB_SHARDS * sizeof(_Atomic bool))};
    return file_make_folder((*store)->files, err) && file_make_folder((*store)->scratch, err);
}
