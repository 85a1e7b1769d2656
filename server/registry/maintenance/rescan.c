#include "registry/maintenance/rescan.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "catalog/build_rows.h"
#include "catalog/upstream_file_rows.h"
#include "inspect/inspect.h"
#include "inspect/predicted_facts.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/core/judge_context.h"
#include "registry/core/settle.h"
#include "registry/files/locate.h"

bool rescan_candidates(struct op *op, struct strings *hashes)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && build_rows_stored_hashes(&txn, hashes);
}

static bool load(struct op *op, struct txn *txn, enum txn_mode mode, const char *sha256,
                 struct build **build, struct build_origin *origin)
{
    return op_begin(op, txn, mode) && judge_context_find(txn, sha256, false, build)
           && build_rows_origin(txn, *build, origin);
}

/* No transaction stays open during this slow step. */
static bool inspect_again(struct op *op, const char *sha256, struct inspection *inspection)
{
    AUTO_TXN struct txn txn = {0};
    AUTO_FD int fd = -1;
    struct build *build;
    struct build_origin origin;
    struct location location;

    if (!load(op, &txn, TXN_READ, sha256, &build, &origin)
        || !locate(op, &txn, sha256, build->size, &location))
        return false;
    txn_end(&txn);
    if (!locate_open(&location, &fd, op->err))
        return false;
    struct inspect_input input = {.fd = fd,
                                  .size = build->size,
                                  .filename = origin.given_name,
                                  .scratch_folder = blob_scratch_folder(op->registry->blobs)};
    return inspect_in_child(op->arena, &input, inspection, op->err);
}

static void add_changed_keys(struct arena *arena, struct facts one, struct facts other,
                             struct strings *keys)
{
    EACH(fact, one)
        if (fact_is_shown(fact_kind_of(fact->key)) && !facts_say(other, fact->key, fact->value))
            strings_add(arena, keys, fact->key);
}

/* The name of a later upload, a folder or an upstream's listing told it, and not the bytes. */
static bool is_from_outside(const struct fact *fact)
{
    return message_is(fact->source, "source.local") || message_is(fact->source, "source.folder")
           || message_is(fact->source, "source.release")
           || text_is_one_of(fact->key, "unannounced members");
}

/* What its folder and release at the upstream say is not in the file. */
static bool offer_place(struct txn *txn, const struct build *build, struct package *package)
{
    struct upstream_files files = {0};
    struct listing_info info = {0};

    if (build->upstream && !upstream_file_rows_at(txn, build->key, &files))
        return false;
    EACH(file, files) {
        if (file->withheld && files.count > 1)
            continue;
        predicted_facts_locate(txn->arena, file->url, file->tag, file->places, &info);
        info.is_shared |= files.count > 1;
        predicted_facts_offer_place(txn->arena, &info, package);
    }
    return true;
}

bool rescan_build(struct op *op, const char *sha256, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct inspection inspection;
    struct build *build;
    struct build_origin origin;
    struct strings changed = {0};

    if (!access_require(op, SCOPE_ADMIN, "a rescan") || !inspect_again(op, sha256, &inspection)
        || !load(op, &txn, TXN_WRITE, sha256, &build, &origin))
        return false;

    struct facts before = build->package.facts;
    /* A published name never changes. */
    inspection.package.name = origin.read.name;
    if (!offer_place(&txn, build, &inspection.package))
        return false;
    EACH(fact, origin.read.facts)
        if (is_from_outside(fact))
            facts_offer(op->arena, &inspection.package.facts, *fact, NULL);
    origin.read = inspection.package;
    settle_build(op->arena, &origin, build);
    add_changed_keys(op->arena, before, build->package.facts, &changed);
    add_changed_keys(op->arena, build->package.facts, before, &changed);
    if (changed.count)
        op_advise_refresh(op, "A changed fact");
    *answer = op_answer(op, json_make(op->arena, "{ss so}", "filename", build->package.name.text,
                                      "changed", json_texts(changed)));
    return build_rows_update(&txn, build, &origin) && build_rows_mark_read(&txn, build)
           && (changed.count ? audit_log_commit(op, &txn, "build.rescan", build->key,
                                                audit_log_pick(op, *answer, "filename changed"))
                             : txn_commit(&txn));
}

/* The build keeps its facts, and is not read again unasked. */
static bool give_up(struct op *op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};
    struct build *build;

    return op_begin(op, &txn, TXN_WRITE) && judge_context_find(&txn, sha256, true, &build)
           && build_rows_mark_read(&txn, build) && txn_commit(&txn);
}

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
    if ((err.kind == ERROR_INVALID || err.kind == ERROR_TOO_LARGE) && give_up(&op, sha256))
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

bool rescan_start_thread(struct arena *lifetime, struct op *op)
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
