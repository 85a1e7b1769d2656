/* The scratch folder: locks, and what ended processes left there. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "blob/backend.h"

struct lock {
    const char *path;
    int fd;
};

const char *blob_scratch_folder(const struct blob_store *store)
{
    return store->scratch;
}

static bool wait_for_lock(int fd, int operation, struct error *err)
{
    while (flock(fd, operation) != 0)
        if (errno != EINTR)
            return FAIL_ERRNO(err, "cannot lock a file");
    return true;
}

static bool has_name(int fd)
{
    struct stat status;

    return fstat(fd, &status) != 0 || status.st_nlink > 0;
}

bool backend_claim_scratch(int fd, bool *kept, struct error *err)
{
    if (!wait_for_lock(fd, LOCK_EX, err))
        return false;
    *kept = has_name(fd);
    return true;
}

void blob_clear_leftovers(const struct blob_store *store)
{
    DIR *folder = opendir(store->scratch);
    if (!folder)
        return;

    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        /* A live owner holds the lock. Once a file has lost its name, another may have it. */
        AUTO_FD int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && has_name(fd))
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
}

bool blob_store_hold(const struct blob_store *store, enum blob_hold hold, int *fd,
                     struct error *err)
{
    int operation = hold == BLOB_HOLD_SHARED ? LOCK_SH : LOCK_EX;

    *fd = open(store->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd < 0)
        return FAIL_ERRNO(err, "cannot open %s", store->scratch);
    if (flock(*fd, operation | LOCK_NB) == 0)
        return true;
    if (hold == BLOB_HOLD_ALONE_AT_ONCE)
        return FAIL(err, ERROR_UNAVAILABLE, "a check, gc, backup or move is under way");
    log_line("waiting for another check, gc, backup or move to end");
    return wait_for_lock(*fd, operation, err);
}

static void unlock(void *object)
{
    struct lock *lock = object;

    unlink(lock->path);
    file_close(&lock->fd);
}

bool blob_lock(struct arena *arena, const struct blob_store *store, const char *sha256,
               struct error *err)
{
    struct lock *lock = ARENA_NEW(arena, struct lock);

    *lock = (struct lock){text_format(arena, "%s/lock-%s", store->scratch, sha256), -1};
    /* Each holder removes the file, so whoever waited for it begins again. */
    for (bool kept = false; !kept;) {
        file_close(&lock->fd);
        lock->fd = open(lock->path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
        if (lock->fd < 0)
            return FAIL_ERRNO(err, "cannot create %s", lock->path);
        if (!backend_claim_scratch(lock->fd, &kept, err)) {
            file_close(&lock->fd);
            return false;
        }
    }
    arena_defer(arena, unlock, lock);
    return true;
}
