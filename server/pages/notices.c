/* Advisories: above a list of builds, and on their own page. */
#include "pages/notices.h"

#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/overview/overview.h"

static void show_counted(const struct page *page, json_t *advisories)
{
    EACH_JSON(advisory, advisories) {
        const char *id = text_format(page->op->arena, "%lld", json_number_at(advisory, "id"));
        shown_advisory(page, advisory);
        json_put(advisory, "href",
                 page->is_static ? json_null() : frame_table_link(page, "advisory", id));
    }
}

void notices_add(const struct page *page, json_t *notices, json_t *data)
{
    show_counted(page, json_object_get(notices, "alarms"));
    show_counted(page, json_object_get(json_object_get(notices, "folded"), "list"));
    json_object_update(data, notices);
}

bool page_advisories(struct page *page)
{
    json_t *data = json_make(page->op->arena, "{s[] s[]}", "current", "idle");
    json_t *advisories;

    if (!overview_advisories(page->op, &advisories))
        return false;
    show_counted(page, advisories);
    EACH_JSON(advisory, advisories) {
        bool covers = json_number_at(advisory, "count");
        json_array_append(json_object_get(data, covers ? "current" : "idle"), advisory);
    }
    json_put_bool(data, "has_idle", json_array_size(json_object_get(data, "idle")));
    return frame_render(page, "advisories", "/advisories/", data);
}
