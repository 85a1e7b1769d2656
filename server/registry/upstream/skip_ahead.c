#include "registry/upstream/skip_ahead.h"

#include "base/date.h"
#include "registry/index/release_rules.h"
#include "registry/upstream/handout.h"
#include "registry/upstream/reading.h"

/* Smaller wheels cost little to read, and a longer page holds a turn that others wait for. */
enum { LARGE_WHEEL = 32 * MIB, MAX_FILES = 2000 };
enum { UV_TRIES = 5, BATCH = 16, MAX_RELEASES = 96, WAIT = 5000 };

struct wheels LIST_OF(const struct build *);

/* The wheel that the client would try of each version, newest first, while those are large. */
static struct wheels wheels_to_try(struct arena *arena, const struct selectors *view,
                                   const struct python *python, const struct index_page *page)
{
    struct wheels wheels = {0};
    const char *last = NULL;

    for (size_t i = page->count; i-- && wheels.count < MAX_RELEASES;) {
        const struct index_file *file = &page->items[i];
        const struct filename *name = &file->build->package.name;
        if (name->kind != FILE_WHEEL || file->yanked || version_is_prerelease(&name->version)
            || text_equal(file->build->version_key, last)
            || !python_admits(python, name->python, name->abi)
            || !(selectors_get(view, "platform") || release_rules_is_for_usual_system(view, name)))
            continue;
        if (!file->is_gated || file->is_open || !file->build->upstream
            || file->build->size < LARGE_WHEEL)
            break;
        last = file->build->version_key;
        PUSH(arena, wheels, file->build);
    }
    return wheels;
}

static bool order_metadata(struct op *op, const struct selectors *view, struct wheels wheels,
                           struct fetch_job_orders *orders)
{
    AUTO_TXN struct txn txn = {0};
    struct fetch_job_order order;

    if (!op_begin(op, &txn, TXN_READ))
        return false;
    EACH(wheel, wheels) {
        if (unread_next(*wheel, view) != READ_METADATA || !(*wheel)->metadata_sha256)
            continue;
        if (!reading_order(op, &txn, *wheel, READ_METADATA, 0, &order))
            return false;
        PUSH(op->arena, *orders, order);
    }
    return true;
}

static const char *objection_to(struct op *op, const struct selectors *view,
                                const struct build *wheel)
{
    struct handout handout = {
        op, *view, wheel->key, wheel->package.name.text, .is_metadata = true, .takes_bounds = true};

    return handout_examine(&handout) ? handout.objection : NULL;
}

static void mark_version(struct arena *arena, struct index_page *page, const struct build *wheel,
                         const char *objection)
{
    EACH(file, *page)
        if (!file->yanked && text_equal(file->build->version_key, wheel->version_key))
            file->yanked = message_words(arena, NULL, objection);
}

void skip_ahead(struct op *op, const struct selectors *view, struct python python,
                struct index_page *page)
{
    int64_t deadline = date_milliseconds() + WAIT;
    struct op own = *op;
    struct wheels wheels = {0};

    own.err = ERROR_IGNORED;
    if (page->count <= MAX_FILES && python.version.count >= 2)
        wheels = wheels_to_try(op->arena, view, &python, page);
    /* The newest goes alone, since it mostly fits. It is not marked, so that uv prints a reason. */
    for (size_t at = 0, fetched = 0; wheels.count > UV_TRIES && at < wheels.count; at++) {
        if (at == fetched) {
            struct fetch_job_orders orders = {0};
            fetched = at ? at + BATCH : 1;
            fetched = fetched < wheels.count ? fetched : wheels.count;
            if (!order_metadata(&own, view, (struct wheels){wheels.items + at, fetched - at},
                                &orders))
                return;
            /* The page was made before this, and must not be kept as if it were after. */
            if (fetch_job_run_all(own, orders, deadline).count)
                op->fresh_until = 1;
        }

        const char *objection = objection_to(&own, view, wheels.items[at]);
        if (!objection)
            return;
        op->fresh_until = 1;
        if (at)
            mark_version(op->arena, page, wheels.items[at], objection);
    }
}
