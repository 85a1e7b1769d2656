#include "base/trailing_digest.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/file.h"

enum progress { GROWING, WHOLE, ABANDONED };

struct trailing_digest {
    struct digest *digest;
    int fd;
    pthread_t thread;
    _Atomic enum progress progress;
    bool has_read_all;
};

static void *trail(void *object)
{
    enum { NAP_MICROSECONDS = 5000 };
    struct trailing_digest *trailing = object;
    char chunk[64 * KIB];
    off_t at = 0;

    for (enum progress seen; (seen = trailing->progress) != ABANDONED;) {
        ssize_t got = pread(trailing->fd, chunk, sizeof chunk, at);
        if (got < 0 || (got == 0 && seen == WHOLE)) {
            trailing->has_read_all = got == 0;
            break;
        }
        digest_add(trailing->digest, chunk, (size_t)got);
        at += got;
        if (got == 0)
            usleep(NAP_MICROSECONDS);
    }
    return NULL;
}

static void end_as(struct trailing_digest *trailing, enum progress progress)
{
    if (trailing->progress != GROWING)
        return;
    trailing->progress = progress;
    pthread_join(trailing->thread, NULL);
    file_close(&trailing->fd);
}

static void abandon(void *trailing)
{
    end_as(trailing, ABANDONED);
}

struct trailing_digest *trailing_digest_start(struct arena *arena, enum digest_kind kind, int fd)
{
    struct trailing_digest *trailing = ARENA_NEW(arena, struct trailing_digest);

    trailing->digest = digest_start(arena, kind);
    trailing->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (trailing->fd < 0 || pthread_create(&trailing->thread, NULL, trail, trailing) != 0) {
        file_close(&trailing->fd);
        return NULL;
    }
    arena_defer(arena, abandon, trailing);
    return trailing;
}

const char *trailing_digest_finish(struct trailing_digest *trailing)
{
    end_as(trailing, WHOLE);
    return trailing->has_read_all ? digest_finish(trailing->digest) : NULL;
}
