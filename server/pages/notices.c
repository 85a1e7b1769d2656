/* Advisories: above a list of builds, and on their own page. */
#include "pages/notices.h"

#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/describe/describe.h"

enum { MAX_ALARMS = 3, MAX_FOLDED = 30 };

static size_t count_covered(const struct snapshot *snapshot, const struct advisory *advisory,
                            struct browse_choices covering)
{
    return covering.items[advisory - snapshot->advisories.items].count;
}

static json_t *describe_with_count(const struct page *page, const struct snapshot *snapshot,
                                   const struct advisory *advisory, size_t count)
{
    const char *id = text_format(page->op->arena, "%lld", (long long)advisory->id);
    json_t *described = describe_advisory(snapshot, advisory);

    shown_advisory(page, described);
    json_put(described, "count", json_integer((json_int_t)count));
    json_put(described, "href",
             page->is_static ? json_null() : frame_table_link(page, "advisory", id));
    return described;
}

void notices_add(const struct page *page, const struct snapshot *snapshot,
                 struct browse_choices covering, json_t *data)
{
    json_t *alarms = json_array(), *folded = json_array();
    json_int_t count = 0, unstable = 0;

    EACH(advisory, snapshot->advisories) {
        size_t covered = count_covered(snapshot, advisory, covering);
        bool is_unstable = offer_is_alarm(advisory);
        if (!covered)
            continue;
        if (is_unstable && json_array_size(alarms) < MAX_ALARMS) {
            json_array_append(alarms, describe_with_count(page, snapshot, advisory, covered));
            continue;
        }
        unstable += is_unstable;
        if (count++ < MAX_FOLDED)
            json_array_append(folded, describe_with_count(page, snapshot, advisory, covered));
    }
    json_put(data, "alarms", alarms);
    json_put(data, "folded",
             json_pack("{sI sI so}", "count", count, "grave", unstable, "list", folded));
}

bool page_advisories(struct page *page)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = page->op;
    json_t *data = json_keep(op->arena, json_pack("{s[] s[]}", "current", "idle"));
    struct browse_query query;
    struct browse_page found;
    struct snapshot snapshot;

    if (!browse_parse_query(op, (struct pairs){0}, &query)
        || !snapshot_begin(&snapshot, op, &txn, TXN_READ)
        || !browse_table(&snapshot, &query, &found))
        return false;
    EACH(advisory, snapshot.advisories) {
        size_t covered = count_covered(&snapshot, advisory, found.advisory);
        json_array_append(json_object_get(data, covered ? "current" : "idle"),
                          describe_with_count(page, &snapshot, advisory, covered));
    }
    json_put(data, "has_idle", json_boolean(json_array_size(json_object_get(data, "idle"))));
    return frame_render(page, "advisories", "/advisories/", data);
}
