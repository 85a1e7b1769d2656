#include "registry/maintenance/refresher.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "catalog/build_rows.h"
#include "registry/maintenance/rescan.h"

struct refresher {
    struct op op;
    struct arena arena; /* for the hashes, until they are done */
    struct strings hashes;
    pthread_t thread;
    atomic_bool must_stop;
};

struct progress {
    size_t changed, refused, postponed;
};

static void refresh_build(struct op op, const char *sha256, struct progress *progress)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    json_t *answer;

    op.arena = &arena;
    op.err = &err;
    if (rescan_build(&op, sha256, &answer)) {
        progress->changed += json_array_size(json_object_get(answer, "changed")) > 0;
        return;
    }
    log_line("%s keeps its facts: %s", sha256, err.message);
    /* A file that this release would refuse will not read better tomorrow. */
    if ((err.kind == ERROR_INVALID || err.kind == ERROR_TOO_LARGE) && rescan_give_up(&op, sha256))
        progress->refused++;
    else
        progress->postponed++;
}

static void *refresh_all(void *context)
{
    enum { REPORT_EVERY = 1000 };
    struct refresher *refresher = context;
    struct progress progress = {0};
    size_t done = 0, count = refresher->hashes.count;

    while (done < count && !refresher->must_stop) {
        refresh_build(refresher->op, refresher->hashes.items[done++], &progress);
        if (done % REPORT_EVERY == 0 && done < count)
            log_line("%zu of %zu older builds are read", done, count);
    }
    if (done == count)
        log_line("the older builds are read: %zu have new facts, %zu cannot be read, and %zu will "
                 "be tried at the next start",
                 progress.changed, progress.refused, progress.postponed);
    arena_release(&refresher->arena);
    return NULL;
}

static void stop(void *context)
{
    struct refresher *refresher = context;

    refresher->must_stop = true;
    pthread_join(refresher->thread, NULL);
}

bool refresher_start(struct arena *lifetime, struct op *op)
{
    AUTO_TXN struct txn txn = {0};
    struct refresher *refresher = ARENA_NEW(lifetime, struct refresher);

    refresher->op = *op;
    refresher->op.arena = &refresher->arena;
    bool started =
        op_begin(&refresher->op, &txn, TXN_READ) && build_rows_stale(&txn, &refresher->hashes);
    txn_end(&txn);
    if (started && refresher->hashes.count) {
        log_line("reading %zu older builds again in the background, since this release sees more "
                 "in them",
                 refresher->hashes.count);
        errno = pthread_create(&refresher->thread, NULL, refresh_all, refresher);
        if (!errno) {
            arena_defer(lifetime, stop, refresher);
            return true;
        }
        started = FAIL_ERRNO(op->err, "cannot start a thread");
    }
    arena_release(&refresher->arena);
    return started;
}
