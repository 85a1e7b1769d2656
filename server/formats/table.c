#include "formats/table.h"

#include "base/buffer.h"
#include "formats/table_cells.h"
#include "pkg/dotted.h"
#include "pkg/fact_input.h"
#include "pkg/torch.h"

enum { MIN_KNOWN_COLUMNS = 2 };

/* What has been passed over so far. */
struct leftovers {
    struct strings columns, cells, features, idle_lines, repeats;
};

static void note(struct arena *arena, struct strings *list, const char *text)
{
    enum { MOST = 20 };

    if (!strings_contain(*list, text))
        strings_add(arena, list, list->count < MOST ? text : "and more");
}

static bool names_a_file(struct arena *arena, struct grid_row cells)
{
    EACH(cell, cells)
        if (table_cell_names_file(arena, cell))
            return true;
    return false;
}

/* Data can look like headings ("GPU", "AVX2"), but headings hold no file and no version. */
static bool is_header(struct arena *arena, struct grid_row cells, struct columns columns)
{
    EACH(cell, cells)
        if (dotted_prefix(cell->text, NULL).count > 1)
            return false;
    bool lone_file = columns.known == 1 && columns.items[0].role == COLUMN_FILE;
    return (columns.known >= MIN_KNOWN_COLUMNS || lone_file
            || (columns.known && cells.starts_table))
           && !names_a_file(arena, cells);
}

/* For a row without a column headed "Version". */
static const struct column *read_project_column(struct arena *arena,
                                                const struct version_columns *seen,
                                                struct columns columns, struct grid_row cells,
                                                struct table_row *row)
{
    if (row->versions.count)
        return NULL;

    const struct column *column = table_versions_column(seen, columns, cells, &row->project);
    if (column) {
        row->versions = table_versions_of(arena, cells.items[column - columns.items].text);
        return column;
    }
    if (!row->project && pairs_get(row->fields, "label.torch")) {
        row->project = TORCH_PROJECT;
        row->versions = table_versions_of(arena, pairs_get(row->fields, "label.torch"));
    }
    return NULL;
}

/* Links often stand in a last column that has no heading. */
static bool has_stray_cells(struct arena *arena, struct grid_row cells, size_t from)
{
    for (size_t i = from; i < cells.count; i++)
        if (!table_cell_is_blank(arena, cells.items[i].text) && !cells.items[i].links.count)
            return true;
    return false;
}

static bool has_role(struct columns columns, enum column_role role)
{
    EACH(column, columns)
        if (column->role == role)
            return true;
    return false;
}

static const struct column *column_at(struct columns columns, size_t place)
{
    static const struct column unheaded = {COLUMN_UNKNOWN, "", ""};

    return place < columns.count ? &columns.items[place] : &unheaded;
}

static bool gives_nothing(const struct column *column, const struct cell *cell)
{
    AUTO_ARENA struct arena scratch = {0};
    struct table_row alone = {0};

    return !table_cell_is_blank(&scratch, cell->text) && !table_cell_names_file(&scratch, cell)
           && table_facts_of_cell(&scratch, column, cell->text, &alone, ERROR_IGNORED)
           && !alone.fields.count && !alone.features.count;
}

static void note_unread(struct arena *arena, struct columns columns, struct grid_row cells,
                        const struct column *versions, struct leftovers *left)
{
    for (size_t i = 0; i < cells.count; i++) {
        const struct column *column = column_at(columns, i);
        if (column == versions || !gives_nothing(column, &cells.items[i]))
            continue;
        if (column->role == COLUMN_UNKNOWN)
            note(arena, &left->columns,
                 *column->heading ? column->heading : "one without a heading");
        else if (column->role >= COLUMN_TORCH && column->role != COLUMN_SIMD_TICK)
            note(arena, &left->cells,
                 text_format(arena, "%s '%.30s'", column->heading, cells.items[i].text));
    }
}

/* False for captions, "..." and the rows of tables about other things. */
static bool read_row(struct arena *arena, const struct version_columns *seen,
                     struct columns columns, struct grid_row cells, struct table *table,
                     struct leftovers *left)
{
    struct table_row row = {.line = cells.line};
    struct table_files files = {0};
    struct error err;

    for (size_t i = 0; i < cells.count; i++) {
        table_subjects_of_cell(arena, column_at(columns, i), &cells.items[i], &files, &row);
        if (!table_facts_of_cell(arena, column_at(columns, i), cells.items[i].text, &row, &err))
            row.problem = text_copy(arena, err.message);
    }

    const struct column *versions = read_project_column(arena, seen, columns, cells, &row);
    bool says_more = row.fields.count || row.problem;
    if (!files.count && !(says_more && (row.versions.count || has_role(columns, COLUMN_FILE))))
        return false;
    if (!columns.count)
        row.problem = "no header stands above it; add one, such as FileName, CUDA, cuDNN, Date";
    else if (has_stray_cells(arena, cells, columns.count))
        row.problem = "it has more cells than its header; put quotes around a cell that holds "
                      "the separator";
    else if (!files.count && !row.folders.count && !row.versions.count && !row.release)
        row.problem = "it names no file; fill in the file's name";
    note_unread(arena, columns, cells, versions, left);
    if (!files.count)
        PUSH(arena, *table, row);
    EACH(file, files) {
        row.filename = file->name;
        row.folders = file->folders;
        PUSH(arena, *table, row);
    }
    return true;
}

/* A feature that only some rows of a file have is what tells those builds apart. */
static void label_features(struct arena *arena, struct table *table, struct leftovers *left)
{
    enum { MAX_LABELS = 16 };
    struct map groups = {.arena = arena};
    struct group {
        struct strings features;
        size_t rows, counts[MAX_LABELS];
    } * group;

    EACH(row, *table) {
        group = map_at(&groups, table_row_title(arena, row), sizeof *group);
        group->rows++;
        EACH_STRING(feature, row->features)
            if (group->features.count < MAX_LABELS)
                strings_add(arena, &group->features, feature);
        for (size_t i = 0; i < group->features.count; i++)
            group->counts[i] += strings_contain(row->features, group->features.items[i]);
    }
    EACH(row, *table) {
        struct pairs own = pairs_without(arena, row->fields, "");
        group = map_at(&groups, table_row_title(arena, row), sizeof *group);
        for (size_t i = 0; i < group->features.count; i++) {
            const char *feature = group->features.items[i];
            if (group->counts[i] == group->rows)
                note(arena, &left->features, feature);
            else
                pairs_add(arena, &own, text_format(arena, LABEL_PREFIX "%s", feature),
                          strings_contain(row->features, feature) ? "yes" : "no");
        }
        row->fields = own;
    }
}

static void settle_rows(struct arena *arena, struct table *table)
{
    unsigned orders = DATE_ANY_ORDER;
    struct facts declared;
    struct error err;

    EACH(row, *table)
        if (pairs_get(row->fields, "built"))
            orders &= table_date_orders(arena, pairs_get(row->fields, "built"));
    EACH(row, *table) {
        bool valid = true;
        EACH(field, row->fields)
            if (text_equal(field->key, "built"))
                valid = table_date_parse(arena, field->value, orders, &field->value, &err);
        if (!row->problem
            && !(valid && fact_input_declaration(arena, row->fields, &declared, &err)))
            row->problem = text_copy(arena, err.message);
    }
}

static const char *row_content(struct arena *arena, const struct table_row *row)
{
    struct buffer out = {.arena = arena};

    buffer_format(&out, "%s %s", table_row_title(arena, row),
                  strings_join(arena, row->folders, "/"));
    if (!row->filename)
        buffer_format(&out, " %s %s %d %s", strings_join(arena, row->versions, ","),
                      strings_join(arena, row->pythons, ","), row->system,
                      row->release ? row->release : "");
    EACH(field, row->fields)
        buffer_format(&out, " %s=%s", field->key, field->value);
    return buffer_text(&out);
}

/* A "latest" table often repeats rows of the full one. */
static void drop_repeats(struct arena *arena, struct table *table, struct leftovers *left)
{
    struct map seen = {.arena = arena};
    size_t kept = 0;

    EACH(row, *table) {
        bool *is_known = map_at(&seen, row_content(arena, row), sizeof(bool));
        if (*is_known && !row->problem)
            note(arena, &left->repeats, text_format(arena, "%zu", row->line));
        else
            table->items[kept++] = *row;
        *is_known |= !row->problem;
    }
    table->count = kept;
}

static void word_notes(struct arena *arena, const struct leftovers *left, struct table *table)
{
    const struct {
        const char *text;
        struct strings list;
    } notes[] = {{"these columns give no fact", left->columns},
                 {"these cells give no fact", left->cells},
                 {"these features tell no builds apart, and are not kept", left->features},
                 {"these lines name no build", left->idle_lines},
                 {"these lines repeat an earlier row", left->repeats}};

    EACH_OF(each, notes)
        if (each->list.count)
            PUSH_FORMAT(arena, table->notes, "%s: %s", each->text,
                        strings_join(arena, each->list, ", "));
}

/* A comment or a spreadsheet's sums. "#1" only numbers its row. */
static bool is_aside(struct arena *arena, const char *first_cell)
{
    return (*first_cell == '#' && !dotted_parse(first_cell + 1).count)
           || text_is_one_of(text_lower(arena, first_cell), "total total: totals sum 合计 总计");
}

struct headed_row {
    struct columns columns;
    struct grid_row cells;
};

/* Keeps `*columns` at the headings that stand above a row. False if the row is a header itself. */
static bool follow_headers(struct arena *arena, struct grid_row cells, struct columns *columns)
{
    struct columns headings = table_columns_of(arena, cells);

    if (is_header(arena, cells, headings)) {
        *columns = headings;
        return false;
    }
    if (cells.starts_table && !names_a_file(arena, cells))
        *columns = (struct columns){0};
    return true;
}

static bool read_grid(struct arena *arena, struct grid grid, struct strings paths,
                      struct table *table, struct error *err)
{
    struct version_columns seen = table_versions_begin(arena, paths);
    struct LIST_OF(struct headed_row) body = {0};
    struct columns columns = {0};
    struct leftovers left = {0};

    *table = (struct table){0};
    EACH(cells, grid) {
        EACH(cell, *cells)
            cell->text = table_cell_plain(arena, cell->text);
        if (follow_headers(arena, *cells, &columns)) {
            table_versions_count(&seen, columns, *cells);
            PUSH(arena, body, {columns, *cells});
        }
    }
    EACH(row, body) {
        const struct grid_row *cells = &row->cells;
        if (!cells->count || is_aside(arena, cells->items[0].text)
            || !read_row(arena, &seen, row->columns, *cells, table, &left))
            note(arena, &left.idle_lines, text_format(arena, "%zu", cells->line));
        if (table->count > GRID_MAX_ROWS)
            return grid_fail_too_large(cells->line, err);
    }
    label_features(arena, table, &left);
    settle_rows(arena, table);
    drop_repeats(arena, table, &left);
    word_notes(arena, &left, table);
    return table->count
           || FAIL(
               err, ERROR_NOT_FOUND,
               "it has no table of builds, which needs a header such as FileName, CUDA, cuDNN, "
               "Compute Capability, Date, and a row for each file, in Markdown, HTML, CSV or TSV");
}

bool table_parse_markdown(struct arena *arena, const char *text, struct strings paths,
                          struct table *table, struct error *err)
{
    struct grid grid;

    return grid_from_markdown(arena, text, &grid, err) && read_grid(arena, grid, paths, table, err);
}

/* CSV does not mark its header, which may have just one known heading, as "TF,CUDA" does. */
static void mark_start(struct grid grid)
{
    EACH(cells, grid) {
        AUTO_ARENA struct arena scratch = {0};
        struct columns columns = table_columns_of(&scratch, *cells);
        if (columns.known && columns.count > 1) {
            cells->starts_table = true;
            return;
        }
    }
}

bool table_parse(struct arena *arena, const char *text, struct strings paths, struct table *table,
                 struct error *err)
{
    struct grid grid;

    if (!grid_from_markdown(arena, text, &grid, err))
        return false;
    char separator = (char)(grid.count ? 0 : table_columns_separator(text));
    if (separator && !grid_from_separated(arena, text, separator, &grid, err))
        return false;
    if (separator)
        mark_start(grid);
    return read_grid(arena, grid, paths, table, err);
}

const char *table_row_title(struct arena *arena, const struct table_row *row)
{
    if (row->filename)
        return row->filename;
    if (row->folders.count)
        return strings_join(arena, row->folders, "/");
    if (row->release && !row->versions.count)
        return row->release;
    return text_format(arena, "%s %s%s%s", row->project ? row->project : "version",
                       row->versions.count ? strings_join(arena, row->versions, ", ") : "unknown",
                       row->pythons.count ? " for Python " : "",
                       strings_join(arena, row->pythons, ", "));
}
