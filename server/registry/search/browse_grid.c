/* A project's versions against CUDA, Python, compute capability or torch. */
#include "registry/search/browse_choices.h"

enum { MAX_COLUMNS = 40 };

struct plotting {
    struct judge_context *ctx;
    struct arena *scratch;
    struct row_filter filter; /* without the selectors that the columns set */
    const struct search_project *project;
    struct browse_grid *grid;
    size_t *row_of; /* for each build, its row counted from 1; 0 for one that is left out */
};

static void find_rows(struct plotting *plotting)
{
    const struct search_project *project = plotting->project;
    struct arena *arena = plotting->ctx->op->arena;
    struct browse_grid *grid = plotting->grid;
    uint32_t mark = row_filter_mark_project(&plotting->filter, project);
    const char *last = NULL;

    plotting->row_of = arena_alloc(plotting->scratch, project->count * sizeof(size_t));
    EACH(row, *project) {
        const struct profile *version =
            search_index_profile(plotting->filter.index, row, GROUP_VERSION);
        if (!row->is_wheel || row_filter_failures(&plotting->filter, mark, row))
            continue;
        if (!text_equal(version->value_order, last) && ++grid->versions <= BROWSE_MAX_GRID_ROWS)
            PUSH(arena, grid->rows, {.version = text_copy(arena, version->value)});
        last = version->value_order;
        if (grid->versions <= BROWSE_MAX_GRID_ROWS)
            plotting->row_of[row - project->items] = grid->versions;
    }
}

static struct strings values_in_rows(const struct plotting *plotting, int group)
{
    const struct profile_list *profiles = &plotting->filter.index->profiles.groups[group];
    uint32_t *counts = arena_alloc(plotting->scratch, profiles->count * sizeof *counts);

    for (size_t i = 0; i < plotting->project->count; i++)
        counts[plotting->project->items[i].profiles[group]] += plotting->row_of[i] != 0;
    return choices_values(plotting->ctx->op->arena, profiles, counts);
}

static void add_to_cell(struct browse_cell *cell, const struct search_row *row,
                        enum verdict verdict)
{
    bool stable = offer_recommends(row->status), had_stable = cell->by_status[STATUS_STABLE];

    if (!cell->builds || (stable && !had_stable)
        || ((stable || !had_stable) && verdict < cell->verdict))
        cell->verdict = verdict;
    cell->builds++;
    cell->by_status[row->status]++;
}

/* Adds the column unless it is empty. A value that is no selector, as from the tag cp40, has none.
 */
static void plot_column(struct plotting *plotting, const char *title, const char *key,
                        enum accelerator accelerator)
{
    struct arena *arena = plotting->ctx->op->arena;
    struct browse_grid *grid = plotting->grid;
    struct browse_cell cells[BROWSE_MAX_GRID_ROWS] = {0};
    struct browse_column column = {.title = title};
    struct judgement *judgements[FIT_GROUP_COUNT];
    struct error refusal;
    bool any = false;

    if (key)
        pairs_add(arena, &column.filters, key, title);
    if (accelerator)
        pairs_add(arena, &column.filters, "accelerator", accelerators[accelerator].name);
    struct pairs given =
        pairs_without(plotting->scratch, plotting->filter.given, accelerator ? "accelerator" : "");
    PUSH_ALL(plotting->scratch, given, column.filters);
    for (int group = 0; group < FIT_GROUP_COUNT; group++)
        if (!profiles_judge(&plotting->filter.index->profiles, group, given, &judgements[group],
                            &refusal))
            return;
    for (size_t i = 0; i < plotting->project->count; i++) {
        const struct search_row *row = &plotting->project->items[i];
        enum verdict verdict = plotting->row_of[i]
                                   ? judgements_combine(judgements, row->profiles).verdict
                                   : VERDICT_NO;
        if (verdict != VERDICT_NO)
            add_to_cell(&cells[plotting->row_of[i] - 1], row, verdict);
        any |= verdict != VERDICT_NO;
    }
    if (!any)
        return;
    EACH(row, grid->rows) {
        row->cells = arena_grow(arena, row->cells, grid->columns.count, sizeof *cells);
        row->cells[grid->columns.count] = cells[row - grid->rows.items];
    }
    PUSH(arena, grid->columns, column);
}

/* A CPU build fits any CUDA where it has no rival, which would hide the gaps. So the columns about
 * GPUs ask for CUDA builds. */
static void plot_columns(struct plotting *plotting, const char *axis)
{
    bool by_cuda = text_equal(axis, CUDA_KEY), by_cc = text_equal(axis, "cc");
    struct strings values = by_cc ? choices_capabilities(plotting->ctx->op->arena)
                                  : values_in_rows(plotting, (int)selector_kind_of(axis)->group);

    if (by_cuda)
        plot_column(plotting, "cpu", NULL, ACCELERATOR_NONE);
    for (size_t i = values.count > MAX_COLUMNS ? values.count - MAX_COLUMNS : 0; i < values.count;
         i++)
        plot_column(plotting, values.items[i], axis,
                    by_cuda || by_cc ? ACCELERATOR_CUDA : ACCELERATOR_UNKNOWN);
    EACH_MAKER(maker)
        if (by_cuda && maker != ACCELERATOR_CUDA)
            plot_column(plotting, accelerators[maker].name, NULL, maker);
    plotting->grid->has_torch = values_in_rows(plotting, GROUP_GPU).count;
}

bool browse_grid(struct judge_context *ctx, const struct browse_query *query, const char *axis,
                 struct browse_grid *grid)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_SEARCH_INDEX struct search_index *index = NULL;
    struct plotting plotting = {.ctx = ctx, .scratch = &scratch, .grid = grid};
    struct browse_query rest = *query;

    *grid = (struct browse_grid){0};
    if (!text_is_one_of(axis, BROWSE_AXES))
        return FAIL(ctx->op->err, ERROR_INVALID,
                    "the axis is '%.80s', but must be cuda, python, cc or torch", axis);
    rest.selectors.given =
        pairs_without(&scratch, query->selectors.given, text_equal(axis, "cc") ? "cc gpu" : axis);
    if (!search_index_open(ctx, &index)
        || !row_filter_prepare(&plotting.filter, ctx, index, &rest, &scratch))
        return false;
    plotting.project = query->project ? search_index_find(index, query->project) : NULL;
    if (plotting.project) {
        find_rows(&plotting);
        plot_columns(&plotting, text_copy(ctx->op->arena, axis));
    }
    return true;
}
