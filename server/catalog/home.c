#include "catalog/home.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

/* SQLite's shared memory takes 32 KiB, and a deletion's commit about 50. */
#define RESERVE_SIZE (512 * KIB)
#define RESERVE_STEP (32 * KIB)

struct home home_at(struct arena *arena, const char *path, bool keeps_room)
{
    struct home home = {.path = text_copy(arena, path),
                        .log_path = text_format(arena, "%s-wal", path)};

    if (access(dirname(text_copy(arena, path)), W_OK) != 0 && errno != ENOENT)
        home.obstacle = errno;
    home.is_frozen = home.obstacle && access(home.log_path, F_OK) != 0;
    if (keeps_room && !home.obstacle)
        home.reserve_path = text_format(arena, "%s-reserve", path);
    return home;
}

/* Zeros for a file that is missing. */
static struct stat status_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status : (struct stat){0};
}

void home_settle(struct home *home)
{
    home->database = status_of(home->path);
    home->log = status_of(home->log_path);
}

static bool is_same_file(struct stat one, struct stat other)
{
    return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

bool home_check(const struct home *home, struct error *err)
{
    struct stat database = status_of(home->path);
    bool was_written =
        memcmp(&database.st_mtim, &home->database.st_mtim, sizeof database.st_mtim) != 0;

    return (database.st_size && is_same_file(database, home->database)
            && is_same_file(status_of(home->log_path), home->log)
            && !(home->is_frozen && was_written))
           || FAIL(err, ERROR_UNAVAILABLE,
                   "%s or its -wal was moved, replaced or emptied while it was open; put it back, "
                   "or start wheelyard again",
                   home->path);
}

bool home_check_writable(const struct home *home, struct error *err)
{
    return !home->obstacle
           || FAIL(
               err, ERROR_UNAVAILABLE,
               "the folder of %s is read-only (%s); make it writable, and start wheelyard again",
               home->path, strerror(home->obstacle));
}

bool home_keep_room(const struct home *home)
{
    size_t size = home->reserve_path ? (size_t)status_of(home->reserve_path).st_size : RESERVE_SIZE;

    if (size >= RESERVE_SIZE)
        return true;

    AUTO_FD int fd = open(home->reserve_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    while (size < RESERVE_SIZE && posix_fallocate(fd, (off_t)size, RESERVE_STEP) == 0)
        size += RESERVE_STEP;
    return size >= RESERVE_SIZE;
}

void home_give_room(const struct home *home, size_t size)
{
    size_t held = home->reserve_path ? (size_t)status_of(home->reserve_path).st_size : 0;

    /* If this fails, so does the write that needed the room, and that tells the cause. */
    if (held && truncate(home->reserve_path, (off_t)(held > size ? held - size : 0)) != 0)
        return;
}
