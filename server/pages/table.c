/* The table of builds. */
#include "pages/frame.h"
#include "pages/notices.h"
#include "pages/selector.h"
#include "pages/shown.h"
#include "registry/describe/describe.h"

enum { NEIGHBOURS = 2 };

static bool select_builds(struct snapshot *snapshot, struct pairs parameters,
                          struct selection *selection)
{
    struct op *op = snapshot->op;
    size_t projects = 0;

    if (!browse_parse_query(op, parameters, &selection->query)
        || !browse_table(snapshot, &selection->query, &selection->found))
        return false;
    selection->project = selection->query.project;
    if (selection->project)
        return true;
    EACH(choice, selection->found.project) {
        projects += choice->count > 0;
        selection->project = choice->count ? choice->value : selection->project;
    }
    if (projects != 1) {
        selection->project = NULL;
        return true;
    }
    /* With only one project left, its versions can be offered at once. */
    struct browse_query narrowed = selection->query;
    struct browse_page versions;
    narrowed.project = selection->project;
    narrowed.limit = 1;
    if (!browse_table(snapshot, &narrowed, &versions))
        return false;
    selection->found.version = versions.version;
    return true;
}

/* Forms send empty fields, which links need not repeat. */
static struct pairs filled_in(struct arena *arena, struct pairs query)
{
    struct pairs filled = {0};

    EACH(parameter, query)
        if (*text_trim(arena, parameter->value))
            PUSH(arena, filled, *parameter);
    return filled;
}

/* The parameters that are in order, so that one mistake does not undo the other filters. */
static struct pairs acceptable(const struct op *op, struct pairs query)
{
    struct op trial = *op;
    struct browse_query parsed;
    struct pairs kept = {0};

    trial.err = &(struct error){0};
    for (size_t i = 0; i < query.count && i < SELECTORS_MAX; i++) {
        struct pairs longer = pairs_without(op->arena, kept, "");
        PUSH(op->arena, longer, query.items[i]);
        kept = browse_parse_query(&trial, longer, &parsed) ? longer : kept;
    }
    return kept;
}

static void make_sortable(const struct page *page, const struct browse_query *query,
                          json_t *columns)
{
    struct arena *arena = page->op->arena;
    struct pairs others = pairs_without(arena, page->query, "page");
    json_t *column;
    size_t index;

    json_array_foreach(columns, index, column) {
        const char *key = json_text_at(column, "key");
        bool current = text_equal(key, query->sort ? query->sort : "project");
        bool descend = current ? !query->descending
                               : text_is_one_of(key, "version cuda cudnn python built size");
        if (text_equal(key, "cc"))
            continue;
        json_put(column, "href",
                 frame_link(page, "/",
                            frame_query_with(arena, others, "sort",
                                             text_format(arena, "%s%s", descend ? "-" : "", key))));
        if (current)
            json_put(column, "order", json_text(query->descending ? "descending" : "ascending"));
    }
}

static json_t *link_to_page(const struct page *page, size_t number, size_t pages)
{
    struct arena *arena = page->op->arena;

    if (number < 1 || number > pages)
        return json_null();
    return frame_link(page, "/",
                      frame_query_with(arena, page->query, "page",
                                       number > 1 ? text_format(arena, "%zu", number) : NULL));
}

/* The ends and the neighbours. A null stands for those between. */
static json_t *describe_paging(const struct page *page, size_t current, size_t pages)
{
    if (pages < 2)
        return json_null();

    json_t *numbers = json_array();
    bool skipping = false;
    for (size_t number = 1; number <= pages; number++) {
        bool near = number == 1 || number == pages
                    || (number + NEIGHBOURS >= current && number <= current + NEIGHBOURS);
        if (near || !skipping)
            json_array_append_new(numbers,
                                  json_pack("{sI so sb}", "number", (json_int_t)(near ? number : 0),
                                            "href", link_to_page(page, number, pages), "current",
                                            number == current));
        skipping = !near;
    }
    return json_pack("{so so so}", "previous", link_to_page(page, current - 1, pages), "next",
                     link_to_page(page, current + 1, pages), "numbers", numbers);
}

static json_t *export_link(const struct page *page, const char *format)
{
    struct arena *arena = page->op->arena;

    return frame_link(
        page, "/",
        frame_query_with(arena, pairs_without(arena, page->query, "page limit"), "format", format));
}

static bool describe_rows(const struct page *page, struct snapshot *snapshot,
                          const struct selection *selection, json_t **rows)
{
    const struct selectors *selectors = &selection->query.selectors;
    struct builds builds = {0};
    json_t *row;

    EACH(entry, selection->found.entries)
        PUSH(page->op->arena, builds, *entry->build);
    if (!page->is_static)
        return describe_builds(snapshot, selectors, builds, rows);
    /* A static site lacks the views that the steps name; its build pages have their own. */
    *rows = json_keep(page->op->arena, json_array());
    EACH(build, builds) {
        if (!describe_build_briefly(snapshot, selectors, build, &row))
            return false;
        json_array_append(*rows, row);
    }
    return true;
}

static bool add_results(const struct page *page, struct snapshot *snapshot,
                        const struct selection *selection, json_t *data)
{
    const struct browse_page *found = &selection->found;
    json_t *builds, *build;
    size_t index;

    if (!describe_rows(page, snapshot, selection, &builds))
        return false;
    json_array_foreach(builds, index, build)
        shown_build(page, build);
    json_t *listing = shown_listing(json_incref(builds));
    if (!page->is_static)
        make_sortable(page, &selection->query, json_object_get(listing, "columns"));
    json_put(data, "listing", listing);
    json_put(data, "count", json_integer((json_int_t)found->total));
    json_put(data, "paging", describe_paging(page, found->page, found->pages));
    json_put(data, "csv", export_link(page, "csv"));
    json_put(data, "markdown", export_link(page, "markdown"));
    return selector_add_command(page, snapshot, selection, builds, data);
}

bool page_table(struct page *page)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = page->op;
    json_t *data = json_keep(
        op->arena, json_pack("{so so sn sn}", "gpu", json_text(frame_parameter(page, "gpu")), "q",
                             json_text(frame_parameter(page, "q")), "problem", "command"));
    struct selection selection;
    struct snapshot snapshot;

    if (!browse_parse_query(op, page->query, &selection.query)) {
        if (!frame_show_refusal(page, data))
            return false;
        page->query = acceptable(op, page->query);
    }
    page->query = filled_in(op->arena, page->query);
    if (!snapshot_begin(&snapshot, op, &txn, TXN_READ)
        || !select_builds(&snapshot, page->query, &selection)
        || (!page->refused && !add_results(page, &snapshot, &selection, data)))
        return false;
    page->count = selection.found.pages;
    selector_add_filters(page, &selection, data);
    notices_add(page, &snapshot, selection.found.advisory, data);
    json_put(data, "all", json_integer((json_int_t)selection.found.all));
    json_put(data, "only_project", json_text(selection.project));
    return frame_render(page, "table", "/", data);
}
