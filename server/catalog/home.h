/* The database's files: whether they are still in their place, and the room that is kept beside
 * them for a full disk. Private to catalog/. */
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"

struct home {
    const char *path, *log_path;
    const char *reserve_path; /* or NULL, to keep no room */
    int obstacle;             /* the errno for which its folder cannot be written; or 0 */
    bool is_frozen;           /* it has that and no log, so it is read without locks */
    struct stat database, log;
};

struct home home_at(struct arena *arena, const char *path, bool keeps_room);

/* Notes which files a connection has just opened. */
void home_settle(struct home *home);

/* Fails unless the next start would open those very files. */
MUST_CHECK bool home_check(const struct home *home, struct error *err);

MUST_CHECK bool home_check_writable(const struct home *home, struct error *err);

/* Fills the reserve as far as the disk allows. False if that is not far enough. */
bool home_keep_room(const struct home *home);

/* Frees that many of the reserve's bytes, or all if it has fewer. */
void home_give_room(const struct home *home, size_t size);
