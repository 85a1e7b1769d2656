/* The list of projects. */
#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/overview/overview.h"

enum { MAX_SHOWN = 500 };

bool page_projects(struct page *page)
{
    const char *search = frame_parameter(page, "q");
    json_t *data = frame_data(page), *list = json_array();
    struct overview_projects found;

    json_put(data, "projects", list);
    if (!overview_projects(page->op, search ? search : "", page->is_static ? SIZE_MAX : MAX_SHOWN,
                           &found))
        return false;
    EACH(each, found)
        json_array_append_new(
            list, json_pack("{ss sI sb ss? so}", "name", each->project.name, "count",
                            (json_int_t)each->builds, "private", each->project.is_private,
                            "upstream", each->project.is_hosted ? NULL : each->project.upstream,
                            "standing", shown_standing(&each->project)));
    json_put(data, "q", json_text(search ? search : ""));
    json_put(data, "more", json_integer((json_int_t)(found.total - found.count)));
    return frame_render(page, "projects", "/projects/", data);
}
