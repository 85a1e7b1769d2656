/* The list of projects, and one project with its grid and its description. */
#include "compat/gpu.h"
#include "pages/frame.h"
#include "pages/notices.h"
#include "pages/shown.h"
#include "pkg/metadata.h"
#include "registry/describe/steps.h"
#include "registry/overview/overview.h"

enum { MAX_SHOWN = 500, MAX_DESCRIPTION = 128 * 1024 };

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
        json_push(list, "{ss sI sb ss? so}", "name", each->project.name, "count",
                  (json_int_t)each->builds, "private", each->project.is_private, "upstream",
                  each->project.is_hosted ? NULL : each->project.upstream, "project_status",
                  shown_project_status(&each->project));
    json_put_text(data, "q", search ? search : "");
    json_put(data, "more", json_integer((json_int_t)(found.total - found.count)));
    return frame_render(page, "projects", "/projects/", data);
}

/* Without a stable build, a cell shows the worst status that it has. */
static const char *state_of(const struct browse_cell *cell)
{
    if (cell->by_status[STATUS_STABLE])
        return verdict_name(cell->verdict);
    for (int status = STATUS_COUNT; status--;)
        if (cell->by_status[status])
            return offer_name(status);
    return "gap";
}

static size_t unstable_among_stable(const struct browse_cell *cell)
{
    return cell->by_status[STATUS_STABLE] ? cell->by_status[STATUS_UNSTABLE] : 0;
}

/* Newest first, like the rows, so that a narrow screen shows today's builds; then CPU and ROCm. */
static size_t column_at(const struct browse_grid *grid, size_t place)
{
    size_t count = grid->columns.count;

    for (size_t i = count; i-- > 0;)
        if (dotted_parse(grid->columns.items[i].title).count && place-- == 0)
            return i;
    for (size_t i = 0; i < count; i++)
        if (!dotted_parse(grid->columns.items[i].title).count && place-- == 0)
            return i;
    return 0;
}

static json_t *describe_row(const struct page *page, const char *project,
                            const struct browse_grid *grid, const struct browse_grid_row *row)
{
    AUTO_ARENA struct arena scratch = {0};
    struct pairs release = frame_query_with(&scratch, (struct pairs){0}, "project", project);
    json_t *cells = json_array();

    if (!page->is_static)
        pairs_add(&scratch, &release, "version", row->version);
    for (size_t place = 0; place < grid->columns.count; place++) {
        size_t i = column_at(grid, place);
        const struct browse_cell *cell = &row->cells[i];
        struct pairs query = release;
        EACH(filter, grid->columns.items[i].filters)
            query = page->is_static ? query
                                    : frame_query_with(&scratch, query, filter->key, filter->value);
        json_push(cells, "{ss sI sI so}", "state", state_of(cell), "count",
                  (json_int_t)cell->builds, "mixed", (json_int_t)unstable_among_stable(cell),
                  "href", cell->builds ? frame_link(page, "/", query) : json_null());
    }
    return json_pack("{ss so so}", "version", row->version, "href", frame_link(page, "/", release),
                     "cells", cells);
}

static json_t *describe_grid(const struct page *page, const char *project,
                             const struct browse_grid *grid)
{
    if (!grid->rows.count || !grid->columns.count)
        return json_null();

    json_t *columns = json_array(), *rows = json_array();
    struct strings states = {0};
    for (size_t place = 0; place < grid->columns.count; place++)
        json_array_append_new(
            columns, json_text(shown_name(grid->columns.items[column_at(grid, place)].title)));
    EACH(row, grid->rows) {
        json_array_append_new(rows, describe_row(page, project, grid, row));
        for (size_t i = 0; i < grid->columns.count; i++) {
            strings_add(page->op->arena, &states, state_of(&row->cells[i]));
            if (unstable_among_stable(&row->cells[i]))
                strings_add(page->op->arena, &states, "mixed");
        }
    }

    json_t *legend = json_array();
    struct strings order = text_split(
        page->op->arena, "yes jit partly unknown mixed unstable yanked quarantined gap", " ");
    EACH_STRING(state, order)
        if (strings_contain(states, state))
            json_push(legend, "{ss}", "state", state);
    return json_pack("{so so so sI}", "columns", columns, "rows", rows, "legend", legend, "older",
                     (json_int_t)(grid->versions - grid->rows.count));
}

static json_t *describe_axes(const struct page *page, const char *path, const char *chosen,
                             bool has_torch)
{
    json_t *described = json_array();

    EACH_PIECE(axis, page->op->arena, BROWSE_AXES, " ")
        if (has_torch || !text_equal(axis, "torch") || text_equal(axis, chosen))
            json_push(described, "{ss sb so}", "key", axis, "chosen", text_equal(axis, chosen),
                      "href",
                      frame_link(page, path,
                                 frame_query_with(page->op->arena, (struct pairs){0}, "by",
                                                  text_equal(axis, CUDA_KEY) ? NULL : axis)));
    return described;
}

static void add_about(struct arena *arena, const char *metadata, json_t *data)
{
    struct about about = metadata ? metadata_about(arena, metadata) : (struct about){0};

    if (about.text)
        about.text = text_format(arena, "%.*s", MAX_DESCRIPTION, about.text);
    json_put_text(data, "summary",
                  about.summary ? text_format(arena, "%.1000s", about.summary) : NULL);
    json_put_text(data, "description", about.text);
    json_put_bool(data, "is_markdown", about.markdown);
}

static json_t *gpus_with(struct arena *arena, const char *capabilities)
{
    enum { EXAMPLES = 3 };
    struct gpu_groups groups = gpu_all(arena);

    EACH(group, groups) {
        if (group->names.count > EXAMPLES)
            group->names.count = EXAMPLES;
        if (text_equal(group->capability, capabilities))
            return json_text(strings_join(arena, group->names, ", "));
    }
    return json_null();
}

static json_t *describe_wanted(struct arena *arena, const json_t *wanted)
{
    enum { MAX_ROWS = 20 };

    if (!wanted)
        return json_null();

    json_t *rows = json_array();
    EACH_JSON(request, json_object_get(wanted, "wanted")) {
        json_t *machine = json_object_get(request, "machine");
        if (json_true_at(request, "served") || json_array_size(rows) == MAX_ROWS)
            continue;
        json_put(request, "known", json_array());
        EACH_MEMBER(key, value, machine)
            json_array_append_new(json_object_get(request, "known"),
                                  shown_condition(key, json_string_value(value)));
        json_put(request, "gpus", gpus_with(arena, json_text_at(machine, "cc")));
        json_put(request, "day", json_sprintf("%.10s", json_text_at(request, "last")));
        json_array_append(rows, request);
    }
    return json_pack("{so sb sO}", "rows", rows, "any", json_array_size(rows) > 0, "advice",
                     json_object_get(wanted, "advice"));
}

bool page_project(struct page *page)
{
    struct op *op = page->op;
    const char *by = frame_parameter(page, "by");
    json_t *data = frame_data(page);
    struct overview_project found;

    by = by ? by : CUDA_KEY;
    if (!text_is_one_of(by, BROWSE_AXES))
        return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.axis");
    if (!overview_project(op, page->subject, by, &found))
        return false;

    const char *name = found.project.name, *path = text_format(op->arena, "/projects/%s/", name);
    add_about(op->arena, found.metadata, data);
    json_put_text(data, "name", name);
    json_put(data, "count", json_integer((json_int_t)found.builds));
    json_put(data, "table", frame_table_link(page, "project", name));
    json_put(data, "finder",
             frame_link(page, "/find", (struct pairs){&(struct pair){"project", name}, 1}));
    json_put(data, "project_status", shown_project_status(&found.project));
    json_put_text(data, "script",
                  found.builds && offer_serves(offer_of_project(&found.project))
                      ? steps_script(op, SYSTEM_LINUX, name)
                      : NULL);
    json_put_text(data, "windows_script", steps_script(op, SYSTEM_WINDOWS, name));
    json_put(data, "axes", describe_axes(page, path, by, found.grid.has_torch));
    json_put(data, "grid", describe_grid(page, name, &found.grid));
    json_put(data, "wanted", describe_wanted(op->arena, found.wanted));
    json_put_bool(data, "is_private", found.project.is_private);
    notices_add(page, found.notices, data);
    return frame_render(page, "project", path, data);
}
