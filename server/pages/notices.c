/* Advisories: above a list of builds, and on their own page. */
#include "pages/notices.h"

#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/describe.h"

enum { MAX_ALARMS = 3, MAX_FOLDED = 30 };

static size_t count_covered(const struct survey *survey, const struct advisory *advisory,
                            struct browse_choices covering)
{
    return covering.items[advisory - survey->advisories.items].count;
}

static json_t *describe_with_count(const struct page *page, const struct survey *survey,
                                   const struct advisory *advisory, size_t count)
{
    const char *id = text_format(page->op->arena, "%lld", (long long)advisory->id);
    json_t *described = describe_advisory(survey, advisory);

    shown_advisory(page, described);
    json_put(described, "count", json_integer((json_int_t)count));
    json_put(described, "href",
             page->is_static ? json_null() : frame_table_link(page, "advisory", id));
    return described;
}

void notices_add(const struct page *page, const struct survey *survey,
                 struct browse_choices covering, json_t *data)
{
    json_t *alarms = json_array(), *folded = json_array();
    json_int_t count = 0, unstable = 0;

    EACH(advisory, survey->advisories) {
        size_t covered = count_covered(survey, advisory, covering);
        bool is_unstable = offer_is_alarm(advisory);
        if (!covered)
            continue;
        if (is_unstable && json_array_size(alarms) < MAX_ALARMS) {
            json_array_append(alarms, describe_with_count(page, survey, advisory, covered));
            continue;
        }
        unstable += is_unstable;
        if (count++ < MAX_FOLDED)
            json_array_append(folded, describe_with_count(page, survey, advisory, covered));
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
    struct survey survey;

    if (!browse_parse_query(op, (struct pairs){0}, &query)
        || !survey_begin(&survey, op, &txn, TXN_READ) || !browse_table(&survey, &query, &found))
        return false;
    EACH(advisory, survey.advisories) {
        size_t covered = count_covered(&survey, advisory, found.advisory);
        json_array_append(json_object_get(data, covered ? "current" : "idle"),
                          describe_with_count(page, &survey, advisory, covered));
    }
    json_put(data, "has_idle", json_boolean(json_array_size(json_object_get(data, "idle"))));
    return frame_render(page, "advisories", "/advisories/", data);
}
