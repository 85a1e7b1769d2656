/* The list of bundles, and one bundle. */
#include "pages/facts_shown.h"
#include "pages/frame.h"
#include "pages/shown.h"
#include "registry/overview/overview.h"

enum { MAX_LIBRARIES = 12, MAX_FILES = 500 };

static json_t *show_bundle(const struct page *page, json_t *described)
{
    struct arena *arena = page->op->arena;
    struct strings names = {0};

    EACH_JSON(library, json_object_get(described, "libraries")) {
        struct strings own = json_strings_at(arena, library, "names");
        if (own.count && library_index <= MAX_LIBRARIES)
            PUSH(arena, names, library_index < MAX_LIBRARIES ? own.items[0] : "…");
    }
    shown_bundle(described);
    json_put_text(described, "supplies", strings_join(arena, names, ", "));
    struct strings projects = json_strings_at(arena, described, "project");
    json_put_text(described, "projects", strings_join(arena, projects, ", "));
    return described;
}

bool page_bundles(struct page *page)
{
    json_t *data = frame_data(page), *bundles;

    if (!overview_bundles(page->op, &bundles))
        return false;
    EACH_JSON(bundle, bundles)
        show_bundle(page, bundle);
    json_object_set(data, "bundles", bundles);
    return frame_render(page, "bundles", "/bundles/", data);
}

static json_t *describe_files(json_t *all)
{
    json_t *files = json_array();

    EACH_JSON(file, all)
        if (file_index < MAX_FILES)
            json_push(files, "{sO ss? ss? so}", "path", json_object_get(file, "path"), "link",
                      json_text_at(file, "link"), "url", json_text_at(file, "url"), "size",
                      shown_size(json_object_get(file, "size")));
    return json_pack("{so sI}", "list", files, "count",
                     (json_int_t)(json_array_size(all) - json_array_size(files)));
}

bool page_bundle(struct page *page)
{
    struct op *op = page->op;
    json_t *data = frame_data(page);
    struct overview_bundle found;

    if (!overview_bundle(op, page->subject, &found))
        return false;
    json_put(data, "listing", shown_listing(page, found.users));
    json_put(data, "count", json_integer((json_int_t)found.user_count));
    json_put_bool(data, "cut", found.is_cut);
    json_object_set(data, "bundle", show_bundle(page, found.described));
    json_put(data, "facts", facts_shown_rows(page->language->code, &found.bundle.package));
    json_put(data, "files", describe_files(json_object_get(found.described, "files")));
    return frame_render(page, "bundle",
                        text_format(op->arena, "/bundles/%lld/", (long long)found.bundle.id), data);
}
