#include "registry/upstream/refresh.h"

#include <time.h>

#include "base/log.h"
#include "base/map.h"
#include "registry/core/history.h"
#include "registry/core/offer.h"
#include "registry/core/owner.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/page_reading.h"

enum { MAX_MISSING_SECONDS = 30 };

static bool begin(struct page_reading *reading, bool *is_known)
{
    AUTO_TXN struct txn txn = {0};
    const struct errand_order *order = &reading->errand->order;
    struct op *op = &reading->errand->op;
    struct project project;

    if (!op_begin(op, &txn, TXN_READ) || !contact_open(op, &txn, order->upstream, &reading->contact)
        || !upstream_rows_pages(&txn, order->upstream, order->project, reading->pages)
        || !project_rows_find(&txn, order->project, &project))
        return false;
    *is_known = project.name || !*order->project;
    return true;
}

static bool merge_all(struct merge *merge, const struct page_reading *reading)
{
    struct arena *arena = merge->op->arena;
    struct map by_project = {.arena = arena};
    struct strings projects;

    if (*reading->errand->order.project)
        return merge_project(merge, reading->errand->order.project, reading->arrivals);
    if (!upstream_rows_projects(merge->txn, merge->upstream->name, &projects))
        return false;
    EACH_STRING(project, projects)
        map_add(&by_project, project, sizeof(struct arrivals));
    EACH(arrival, reading->arrivals) {
        if (!map_find(&by_project, arrival->name.project))
            PUSH(arena, projects, arrival->name.project);
        struct arrivals *own = map_at(&by_project, arrival->name.project, sizeof *own);
        PUSH(arena, *own, *arrival);
    }
    EACH_STRING(project, projects)
        if (!merge_project(
                merge, project,
                *(struct arrivals *)map_at(&by_project, project, sizeof(struct arrivals))))
            return false;
    return true;
}

/* When the first file that --min-age withholds is old enough; or INT64_MAX. */
static bool find_release_time(const struct merge *merge, const char *project, int64_t *time)
{
    *time = 0;
    if (merge->upstream->min_age
        && !upstream_file_rows_first_young(merge->txn, merge->upstream->name, project, time))
        return false;
    *time = *time ? *time + merge->upstream->min_age : INT64_MAX;
    return true;
}

static bool save_pages(const struct merge *merge, struct page_reading *reading)
{
    const char *project = reading->errand->order.project;
    int64_t release;

    if (!find_release_time(merge, project, &release))
        return false;
    for (size_t place = 0; place < merge->upstream->urls.count; place++) {
        struct upstream_page *page = &reading->pages[place];
        page->fresh_until = release < page->fresh_until ? release : page->fresh_until;
        if (!upstream_rows_save_page(merge->txn, merge->upstream->name, project, place, page))
            return false;
    }
    return true;
}

static bool store(struct page_reading *reading)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = &reading->errand->op;
    const char *name = reading->errand->order.upstream;
    struct merge merge = {op, &txn, .renewed = reading->renewed};
    int64_t release;

    if (!op_begin(op, &txn, TXN_WRITE) || !upstream_rows_all(&txn, &merge.all))
        return false;
    merge.upstream = owner_named(merge.all, name);
    if (!owner_is_active(merge.upstream)
        || !strings_equal(merge.upstream->urls, reading->contact.upstream.urls))
        return FAIL(op->err, ERROR_UNAVAILABLE, "the upstream %s was changed meanwhile; try again",
                    name);
    if (!find_release_time(&merge, reading->errand->order.project, &release)
        || ((merge.renewed || release <= time(NULL)) && !merge_all(&merge, reading))
        || !save_pages(&merge, reading))
        return false;
    if (merge.dropped.count || merge.changed.count)
        return history_commit(
            op, &txn, "upstream.follow", name,
            json_keep(op->arena, json_pack("{so so}", "dropped", json_texts(merge.dropped),
                                           "changed", json_texts(merge.changed))));
    return merge.has_changed ? txn_commit(&txn) : txn_commit_heartbeat(&txn);
}

static bool is_missing(struct page_reading *reading, bool is_known)
{
    int64_t seconds = reading->pages[0].fresh_until - time(NULL);

    if (is_known || reading->arrivals.count)
        return false;
    /* Anyone can ask for any name, so this is not stored. */
    reading->errand->remember_seconds = seconds < 0                     ? 0
                                        : seconds < MAX_MISSING_SECONDS ? seconds
                                                                        : MAX_MISSING_SECONDS;
    return !offer_fail_unknown(reading->errand->op.err, reading->errand->order.project);
}

static void note_health(struct op op, const char *name, const char *before, const char *failure)
{
    AUTO_TXN struct txn txn = {0};

    if (text_equal(before, failure))
        return;
    if (failure)
        log_line("%s", failure);
    else
        log_line("the upstream %s answers again", name);
    op.err = &(struct error){0};
    if (!op_begin(&op, &txn, TXN_WRITE) || !upstream_rows_set_failure(&txn, name, failure)
        || !txn_commit_heartbeat(&txn))
        log_line("cannot record that: %s", op.err->message);
}

static bool refresh(struct errand *errand)
{
    struct page_reading reading = {.errand = errand};
    struct op *op = &errand->op;
    bool is_known, was_read = begin(&reading, &is_known);

    for (unsigned place = 0; was_read && place < reading.contact.upstream.urls.count; place++)
        was_read = page_reading_read(&reading, place);
    if (was_read || op->err->kind == ERROR_UNAVAILABLE)
        note_health(*op, errand->order.upstream, reading.contact.upstream.failure,
                    was_read ? NULL : op->err->message);
    return was_read && !is_missing(&reading, is_known) && cache_find_room(op, reading.bytes)
           && store(&reading);
}

const char *refresh_subject(const struct upstream *upstream, const char *project)
{
    return owner_lists_all(upstream) ? "" : project;
}

struct errand_order refresh_order(struct arena *arena, const struct upstream *upstream,
                                  const char *project, bool is_sync)
{
    project = refresh_subject(upstream, project);
    return (struct errand_order){
        ERRAND_PAGE,
        text_format(arena, "page %d %lld %s", is_sync, (long long)upstream->id, project),
        refresh,
        upstream->name,
        project,
        .is_sync = is_sync};
}
