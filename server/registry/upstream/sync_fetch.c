#include "registry/upstream/haul.h"

#include "base/date.h"
#include "base/log.h"
#include "registry/core/history.h"
#include "registry/upstream/transfer.h"

#define ASK_ABOVE (10 * GIB)

enum { AT_ONCE = 4, WAIT_MILLISECONDS = 600000 };

static bool is_taken(const struct haul *haul, const struct build *build)
{
    return build->upstream
           && (!haul->manner.upstream || text_equal(build->upstream, haul->manner.upstream));
}

/* `*was` is KEEPING_UNFETCHED for one that is not served. */
static bool change_keeping(struct txn *txn, const char *key, enum keeping from, enum keeping to,
                           enum keeping *was)
{
    struct build *build;

    if (!build_rows_find_listed(txn, key, &build))
        return false;
    *was = build && !build->deleted && !build->withdrawn ? build->keeping : KEEPING_UNFETCHED;
    if (!build || build->keeping != from)
        return true;
    build->keeping = to;
    return build_rows_update_listing(txn, build);
}

/* Takes the cached ones out of the cache, which could evict them while the others are fetched, and
 * tells where each is now. */
static bool hold_cached(struct haul *haul, struct op *op, struct builds builds, struct builds *now)
{
    AUTO_TXN struct txn txn = {0};
    size_t before = haul->held.count;

    *now = (struct builds){0};
    if (!op_begin(op, &txn, TXN_WRITE))
        return false;
    EACH(each, builds) {
        struct build build = *each;
        if (!is_taken(haul, &build))
            continue;
        if (!change_keeping(&txn, build.key, KEEPING_CACHED, KEEPING_SYNCED, &build.keeping))
            return false;
        if (build.keeping == KEEPING_CACHED)
            PUSH(haul->op->arena, haul->held, text_copy(haul->op->arena, build.key));
        PUSH(op->arena, *now, build);
    }
    return haul->held.count == before || txn_commit(&txn);
}

/* The rows of those that are neither here nor were tried. */
static bool find_due(struct haul *haul, struct op *op, struct builds builds,
                     struct upstream_files *due)
{
    AUTO_TXN struct txn txn = {0};
    struct upstream_files files;

    *due = (struct upstream_files){0};
    if (!op_begin(op, &txn, TXN_READ))
        return false;
    EACH(build, builds) {
        if (!is_taken(haul, build) || keeping_is_ready(build->keeping)
            || map_find(&haul->tried, build->key))
            continue;
        map_add(&haul->tried, build->key, 0);
        if (!upstream_file_rows_at(&txn, build->key, &files))
            return false;
        EACH(file, files) {
            if (text_equal(file->upstream, build->upstream)
                && text_equal(file->project, build->package.name.project)) {
                PUSH(op->arena, *due, *file);
                break;
            }
        }
    }
    return true;
}

static uint64_t plausible(uint64_t size)
{
    return size < 1024 * GIB ? size : 1024 * GIB;
}

/* A file of unknown size is asked for its first byte. Each such probe holds a descriptor, so they
 * go in batches. */
static uint64_t measure(struct op op, struct upstream_files files)
{
    enum { BATCH = 16 };
    uint64_t bytes = 0;

    op.err = &(struct error){0};
    for (size_t at = 0; at < files.count;) {
        AUTO_ARENA struct arena arena = {0};
        struct errand_orders orders = {0};
        for (op.arena = &arena; at < files.count && orders.count < BATCH; at++) {
            bytes += plausible(files.items[at].size);
            if (!files.items[at].size)
                PUSH(&arena, orders, transfer_order_piece(&arena, &files.items[at], 0, 1));
        }
        struct errand_list probes =
            errand_run_all(op, orders, date_milliseconds() + WAIT_MILLISECONDS);
        EACH(probe, probes)
            if (errand_await(&op, *probe, 0) && errand_follow(*probe, 0, 0).size > 0)
                bytes += plausible((uint64_t)errand_follow(*probe, 0, 0).size);
    }
    return bytes;
}

static bool check_amount(struct haul *haul, struct upstream_files due)
{
    struct haul_manner *manner = &haul->manner;
    uint64_t bytes = manner->is_confirmed ? 0 : haul->bytes + measure(*haul->op, due);

    if (bytes <= ASK_ABOVE)
        return true;
    manner->is_confirmed = manner->confirm && manner->confirm(bytes);
    return manner->is_confirmed
           || FAIL(haul->op->err, ERROR_CONFLICT,
                   "this would fetch %.1f GiB; narrow it with a view, or confirm it (--yes)",
                   (double)bytes / (double)GIB);
}

/* One file that is under way. Its errand goes with its arena, and with that its temporary file. */
struct load {
    struct arena arena;
    struct errand *errand; /* NULL if it could not be started */
    struct error err;
};

static void finish(struct haul *haul, struct load *load, struct upstream_files due, size_t place)
{
    const struct upstream_file *file = &due.items[place];
    struct haul_step step = {place + 1, due.count, .filename = file->filename};
    struct op op = *haul->op;

    op.err = &load->err;
    while (!step.is_done) {
        struct progress progress = {.is_done = true};
        if (load->errand) {
            (void)!errand_await(&op, load->errand, date_milliseconds() + 1000);
            progress = errand_follow(load->errand, 0, 0);
        }
        step.is_done = progress.is_done;
        step.has_failed = step.is_done && !(load->errand && errand_await(&op, load->errand, 0));
        step.arrived = progress.ready;
        step.size = progress.size;
        if (haul->manner.progress)
            haul->manner.progress(&step);
    }
    if (step.has_failed) {
        PUSH(op.arena, haul->failures, text_copy(op.arena, load->err.message));
    } else {
        PUSH(op.arena, haul->fetched, text_copy(op.arena, upstream_file_key(file)));
        haul->bytes += step.arrived;
    }
    arena_release(&load->arena);
}

static void start(struct op op, struct load *load, const struct upstream_file *file)
{
    op.arena = &load->arena;
    op.err = &load->err;
    if (!errand_join(&op, transfer_order(op.arena, file, true),
                     date_milliseconds() + WAIT_MILLISECONDS, &load->errand))
        load->errand = NULL;
}

bool haul_files(struct haul *haul, struct builds builds, bool *is_news)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = *haul->op;
    struct load loads[AT_ONCE] = {0};
    struct upstream_files due;
    size_t before = haul->fetched.count;

    op.arena = &arena;
    if (!hold_cached(haul, &op, builds, &builds) || !find_due(haul, &op, builds, &due)
        || !check_amount(haul, due))
        return false;
    for (size_t i = 0; i < due.count + AT_ONCE; i++) {
        if (i >= AT_ONCE)
            finish(haul, &loads[i % AT_ONCE], due, i - AT_ONCE);
        if (i < due.count)
            start(op, &loads[i % AT_ONCE], &due.items[i]);
    }
    *is_news = haul->fetched.count > before;
    return true;
}

static bool give_to_cache(struct txn *txn, struct strings keys)
{
    EACH_STRING(key, keys)
        if (!change_keeping(txn, key, KEEPING_SYNCED, KEEPING_CACHED, &(enum keeping){0}))
            return false;
    return true;
}

void haul_abandon(struct haul *haul)
{
    AUTO_TXN struct txn txn = {0};
    struct op op = *haul->op;

    op.err = &(struct error){0};
    if (haul->held.count
        && !(op_begin(&op, &txn, TXN_URGENT) && give_to_cache(&txn, haul->held)
             && txn_commit(&txn)))
        log_line("cannot give a sync's files back to the cache: %s", op.err->message);
}

bool haul_keep(struct haul *haul, struct builds builds)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = haul->op;
    size_t failures = haul->failures.count;
    enum keeping was;

    if (!op_begin(op, &txn, TXN_WRITE) || !give_to_cache(&txn, haul->held)
        || !give_to_cache(&txn, haul->fetched))
        return false;
    EACH(build, builds) {
        if (!is_taken(haul, build))
            continue;
        if (!change_keeping(&txn, build->key, KEEPING_CACHED, KEEPING_SYNCED, &was))
            return false;
        haul->files += keeping_is_ready(was);
        if (!keeping_is_ready(was) && !failures)
            PUSH(op->arena, haul->failures,
                 text_format(op->arena, "%s has gone meanwhile", build->package.name.text));
    }
    return history_commit(
        op, &txn, "upstream.sync", haul->manner.upstream ? haul->manner.upstream : "*",
        json_keep(op->arena, json_pack("{sI sI}", "files", (json_int_t)haul->files, "fetched",
                                       (json_int_t)haul->fetched.count)));
}
