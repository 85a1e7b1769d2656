/* The table of builds. */
#include "pages/frame.h"
#include "pages/notices.h"
#include "pages/selector.h"
#include "pages/shown.h"
#include "pages/sought.h"
#include "registry/describe/steps.h"
#include "registry/upstream/lookup.h"

enum { NEIGHBOURS = 2 };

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

    trial.err = ERROR_IGNORED;
    for (size_t i = 0; i < query.count && i < SELECTORS_MAX; i++) {
        struct pairs longer = pairs_without(op->arena, kept, "");
        PUSH(op->arena, longer, query.items[i]);
        kept = browse_parse_query(&trial, longer, &parsed) ? longer : kept;
    }
    return kept;
}

static bool is_in_named_order(const struct overview_table *table)
{
    EACH(entry, table->found.entries)
        if (entry->build->upstream && table->query.read_first && table->found.has_featured)
            return false;
    return true;
}

static void make_sortable(const struct page *page, const struct overview_table *table,
                          json_t *columns)
{
    const struct browse_query *query = &table->query;
    struct arena *arena = page->op->arena;
    struct pairs others = pairs_without(arena, page->query, "page");

    EACH_JSON(column, columns) {
        const char *key = json_text_at(column, "key");
        bool current = text_equal(key, query->sort) && is_in_named_order(table);
        bool descend = current ? !query->descending
                               : text_is_one_of(key, "version cuda cudnn python built size");
        if (!text_is_one_of(key, BROWSE_SORTS))
            continue;
        json_put(column, "href",
                 frame_link(page, "/",
                            frame_query_with(arena, others, "sort",
                                             text_format(arena, "%s%s", descend ? "-" : "", key))));
        if (current)
            json_put_text(column, "order", query->descending ? "descending" : "ascending");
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
            json_push(numbers, "{sI so sb}", "number", (json_int_t)(near ? number : 0), "href",
                      link_to_page(page, number, pages), "current", number == current);
        skipping = !near;
    }
    return json_pack("{so so so}", "previous", link_to_page(page, current - 1, pages), "next",
                     link_to_page(page, current + 1, pages), "numbers", numbers);
}

static struct pairs with_usual_show(const struct page *page, struct pairs query)
{
    if (page->is_static || pairs_get(query, "show"))
        return query;
    return frame_query_with(page->op->arena, query, "show", "featured");
}

/* An export has every project unless it is told otherwise. */
static json_t *export_link(const struct page *page, const struct overview_table *table,
                           const char *format)
{
    struct arena *arena = page->op->arena;
    struct pairs query = pairs_without(arena, page->query, "page limit");

    if (table->found.others && !table->query.project)
        query = with_usual_show(page, query);
    return frame_link(page, "/", frame_query_with(arena, query, "format", format));
}

static void add_results(const struct page *page, const struct overview_table *table, json_t *data)
{
    const struct browse_page *found = &table->found;
    json_t *listing = shown_listing(page, table->builds);

    if (!page->is_static)
        make_sortable(page, table, json_object_get(listing, "columns"));
    json_put(data, "listing", listing);
    json_put(data, "count", json_integer((json_int_t)found->total));
    json_put(data, "paging", describe_paging(page, found->page, found->pages));
    json_put(data, "csv", export_link(page, table, "csv"));
    json_put(data, "markdown", export_link(page, table, "markdown"));
    if (table->command)
        json_object_set(data, "command", table->command);
}

/* A cache without GPU builds invites the visitor to try theirs, where a table would not help. */
static bool add_invitation(const struct page *page, const struct overview_table *table,
                           json_t *data)
{
    bool has_upstreams = false, is_empty = !table->found.all;

    if (!page->is_static && !table->found.has_featured
        && !lookup_has_upstreams(page->op, &has_upstreams))
        return false;
    bool invites = has_upstreams && (is_empty || (table->offers_torch && !page->query.count));
    json_put_bool(data, "invites", invites);
    if (!invites)
        return true;

    struct pair machine[] = {{"gpu", "rtx-4090"}, {"driver", "550.54.14"}};
    struct plan plan = {.op = page->op};
    if (!selectors_add_query(page->op->arena, &plan.view,
                             (struct pairs){machine, COUNT_OF(machine)}, page->op->err))
        return false;
    PUSH(page->op->arena, plan.members,
         {.requirement = table->offers_torch ? TORCH_PROJECT : "PROJECT"});
    json_put(data, "lines", steps_lines(&plan, "pip"));
    json_put_text(data, "example", table->offers_torch ? TORCH_PROJECT : NULL);
    json_put(data, "everything", frame_table_link(page, "show", "all"));
    selector_add_gpus(page->op->arena, NULL, data);
    return true;
}

bool page_table(struct page *page)
{
    struct op *op = page->op;
    json_t *data =
        json_make(op->arena, "{so so sn sn}", "gpu", json_text(frame_parameter(page, "gpu")), "q",
                  json_text(frame_parameter(page, "q")), "problem", "command");
    enum overview_rows rows = page->is_static ? ROWS_STATIC : ROWS_WITH_STEPS;
    struct overview_table table;

    if (!browse_parse_query(op, page->query, &table.query)) {
        if (!frame_show_refusal(page, data))
            return false;
        page->query = acceptable(op, page->query);
    }
    page->query = filled_in(op->arena, page->query);
    if (!sought_look_up(page, page->refused ? NULL : frame_parameter(page, "project"),
                        page->refused ? NULL : frame_parameter(page, "q"), data)
        || !overview_table(op, with_usual_show(page, page->query), page->refused ? ROWS_NONE : rows,
                           &table))
        return false;
    if (!page->refused)
        add_results(page, &table, data);
    page->count = table.found.pages;
    selector_add_filters(page, &table, data);
    notices_add(page, table.notices, data);
    json_put(data, "all", json_integer((json_int_t)table.found.all));
    json_put_text(data, "only_project", table.project);
    return add_invitation(page, &table, data) && frame_render(page, "table", "/", data);
}
