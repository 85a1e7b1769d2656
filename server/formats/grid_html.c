#include "base/buffer.h"
#include "formats/grid.h"
#include "formats/html.h"
#include "formats/saved_text.h"

struct reader {
    struct arena *arena;
    struct grid *grid;
    struct grid_row row;
    struct {
        struct cell cell;
        int64_t rows; /* that it has still to fill */
    } spanning[GRID_MAX_COLUMNS];
    struct buffer text;
    struct strings links;
    int64_t width, height; /* of the open cell; 0 outside one */
    bool starts_table;
    size_t overfull_at;
};

static int64_t span_of(const struct html_tag *tag, const char *name)
{
    const char *text = html_attribute(tag, name);
    int64_t span;

    return text && text_to_number(text, &span) && span ? span : 1;
}

static void take_cells_from_above(struct reader *reader)
{
    for (size_t i = reader->row.count; i < GRID_MAX_COLUMNS && reader->spanning[i].rows; i++) {
        reader->spanning[i].rows--;
        PUSH(reader->arena, reader->row, reader->spanning[i].cell);
    }
}

/* A wide cell is often a caption, so only its first column gets the text. */
static void close_cell(struct reader *reader)
{
    struct arena *arena = reader->arena;
    struct cell cell = {
        text_trim(arena, text_one_line(arena, saved_text_plain(arena, buffer_text(&reader->text)))),
        reader->links};

    for (; reader->width && reader->row.count < GRID_MAX_COLUMNS; reader->width--) {
        reader->spanning[reader->row.count].cell = cell;
        reader->spanning[reader->row.count].rows = reader->height - 1;
        PUSH(arena, reader->row, cell);
        cell = (struct cell){.text = ""};
    }
    if (*cell.text)
        reader->overfull_at = reader->row.line;
    reader->width = 0;
}

static void close_row(struct reader *reader)
{
    take_cells_from_above(reader);
    if (reader->grid->count == GRID_MAX_ROWS)
        reader->overfull_at = reader->row.line;
    else if (reader->row.count)
        PUSH(reader->arena, *reader->grid, reader->row);
    reader->starts_table &= !reader->row.count;
    reader->row = (struct grid_row){0};
}

static void open_tag(void *context, const struct html_tag *tag)
{
    struct reader *reader = context;
    const char *link = html_attribute(tag, "href");

    if (text_equal(tag->name, "table")) {
        memset(reader->spanning, 0, sizeof reader->spanning);
        reader->starts_table = true;
    } else if (text_equal(tag->name, "tr")) {
        reader->row = (struct grid_row){.line = tag->line, .starts_table = reader->starts_table};
    } else if (reader->row.line && text_is_one_of(tag->name, "td th")) {
        take_cells_from_above(reader);
        reader->text = (struct buffer){.arena = reader->arena};
        reader->links = (struct strings){0};
        reader->width = span_of(tag, "colspan");
        reader->height = span_of(tag, "rowspan");
    } else if (reader->width && link) {
        PUSH(reader->arena, reader->links, text_trim(reader->arena, link));
    } else if (reader->width && text_is_one_of(tag->name, "br p div li")) {
        buffer_add_char(&reader->text, ' ');
    }
}

static void close_tag(void *context, const char *name)
{
    struct reader *reader = context;

    if (reader->width && reader->row.line && text_is_one_of(name, "td th"))
        close_cell(reader);
    else if (reader->row.line && text_equal(name, "tr"))
        close_row(reader);
}

static void take_text(void *context, const char *bytes, size_t size)
{
    struct reader *reader = context;

    if (reader->width)
        buffer_add_bytes(&reader->text, bytes, size);
}

bool grid_add_html(struct arena *arena, const char *text, struct grid *grid, struct error *err)
{
    struct reader reader = {.arena = arena, .grid = grid};
    const char *first = strcasestr(text, "<table");
    char *page = first ? text_copy(arena, text) : NULL;

    if (!page)
        return true;
    /* The prose before it may be Markdown, in which a lone "<" opens no tag. */
    for (char *at = page; at < page + (first - text); at++)
        *at = *at == '\n' ? '\n' : ' ';
    if (!html_read(&(struct html_reader){open_tag, close_tag, take_text, &reader}, page,
                   strlen(page)))
        return FAIL(err, ERROR_INVALID, "its HTML cannot be read; save the table as CSV");
    return !reader.overfull_at || grid_fail_too_large(reader.overfull_at, err);
}
