/* md4c takes a table only where it starts a paragraph and has three dashes under each column, and
 * READMEs are looser than that. So the tables' lines are picked out first, and md4c reads those. */
#include <md4c.h>

#include "base/buffer.h"
#include "formats/grid.h"

struct reader {
    struct arena *arena;
    struct grid *grid;
    size_t rows_read;
    struct buffer text;
    struct strings links;
};

/* Keeps the line breaks, so that lines keep their numbers. */
static const char *without_comments(struct arena *arena, const char *text)
{
    char *copy = text_copy(arena, text);

    for (char *at = copy, *end; (at = strstr(at, "<!--")) && (end = strstr(at, "-->"));)
        for (; at < end + strlen("-->"); at++)
            *at = *at == '\n' ? '\n' : ' ';
    return copy;
}

static const char *unindented(const char *line)
{
    return line + strspn(line, " \t>");
}

/* Without comments and fenced code. */
static struct strings visible_lines(struct arena *arena, const char *text)
{
    struct strings lines = text_fields(arena, without_comments(arena, text), '\n');
    bool fenced = false;

    EACH(line, lines) {
        const char *start = unindented(*line);
        bool fence = (text_starts(start, "```") && !strchr(start + strspn(start, "`"), '`'))
                     || text_starts(start, "~~~");
        fenced ^= fence;
        if (fenced || fence)
            *line = "code";
    }
    return lines;
}

static bool is_underline(const char *line)
{
    return text_has_only(line, "|-:+= \t") && strstr(line, "-") && strpbrk(line, "|+");
}

static size_t count_bars(const char *line)
{
    size_t count = 0;

    for (; (line = strchr(line, '|')); line++)
        count++;
    return count;
}

/* Adds an empty row to the grid for each row that it writes. A table goes on over blank lines. */
static bool pick_tables(struct arena *arena, struct strings lines, struct grid *grid,
                        struct buffer *out, struct error *err)
{
    bool in_table = false;

    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (!*line || is_underline(line))
            continue;
        bool header = i + 1 < lines.count && is_underline(lines.items[i + 1]);
        in_table = count_bars(line) && (in_table || header);
        if (!in_table)
            continue;
        if (count_bars(line) > GRID_MAX_COLUMNS || grid->count == GRID_MAX_ROWS)
            return grid_fail_too_large(i + 1, err);
        /* Each row is a table of its own, as wide as it needs, so that md4c drops no cell. */
        buffer_format(out, "%s%s\n|", *line == '|' ? "" : "|", line);
        for (size_t columns = count_bars(line) + 1; columns; columns--)
            buffer_add(out, "---|");
        buffer_add(out, "\n\n");
        PUSH(arena, *grid, {.line = i + 1, .starts_table = header});
    }
    return true;
}

static int enter_block(MD_BLOCKTYPE type, UNUSED void *detail, void *context)
{
    struct reader *reader = context;

    if (type == MD_BLOCK_TH) {
        reader->text = (struct buffer){.arena = reader->arena};
        reader->links = (struct strings){0};
    }
    return 0;
}

static int leave_block(MD_BLOCKTYPE type, UNUSED void *detail, void *context)
{
    struct reader *reader = context;

    if (type == MD_BLOCK_TH && reader->rows_read < reader->grid->count)
        PUSH(reader->arena, reader->grid->items[reader->rows_read],
             {text_trim(reader->arena, buffer_text(&reader->text)), reader->links});
    reader->rows_read += type == MD_BLOCK_TABLE;
    return 0;
}

static int enter_span(MD_SPANTYPE type, void *detail, void *context)
{
    struct reader *reader = context;
    const MD_SPAN_A_DETAIL *link = detail;

    if (type == MD_SPAN_A && link->href.size)
        PUSH(reader->arena, reader->links,
             text_slice(reader->arena, link->href.text, link->href.size));
    return 0;
}

static int leave_span(MD_SPANTYPE type, void *detail, void *context)
{
    (void)type, (void)detail, (void)context;
    return 0;
}

static void take_tag(struct reader *reader, const char *tag)
{
    const char *link = strstr(tag, "href=");

    if (link) {
        link += strlen("href=");
        link += strspn(link, "\"'");
        PUSH(reader->arena, reader->links, text_slice(reader->arena, link, strcspn(link, "\"' >")));
    }
    buffer_add_char(&reader->text, ' ');
}

static int take_text(MD_TEXTTYPE type, const MD_CHAR *text, MD_SIZE size, void *context)
{
    struct reader *reader = context;

    if (type == MD_TEXT_HTML)
        take_tag(reader, text_slice(reader->arena, text, size));
    else if (type == MD_TEXT_ENTITY)
        buffer_add_char(&reader->text, ' ');
    else
        buffer_add_bytes(&reader->text, text, size);
    return 0;
}

static bool read_lines(struct arena *arena, struct strings lines, struct grid *grid,
                       struct error *err)
{
    static const MD_PARSER parser = {.flags = MD_FLAG_TABLES | MD_FLAG_NOHTMLBLOCKS,
                                     .enter_block = enter_block,
                                     .leave_block = leave_block,
                                     .enter_span = enter_span,
                                     .leave_span = leave_span,
                                     .text = take_text};
    struct reader reader = {arena, grid, .text.arena = arena};
    struct buffer tables = {.arena = arena};

    EACH(line, lines)
        *line = unindented(*line);
    if (!pick_tables(arena, lines, grid, &tables, err))
        return false;
    if (!grid->count)
        return true;
    /* Links may refer to definitions anywhere in the document. */
    EACH_STRING(line, lines)
        if (*line == '[' && text_starts(line + strcspn(line, "]"), "]:"))
            buffer_format(&tables, "%s\n\n", line);
    return (md_parse(buffer_text(&tables), (MD_SIZE)tables.size, &parser, &reader) == 0
            && reader.rows_read == grid->count)
           || FAIL(err, ERROR_INVALID, "its Markdown cannot be read; save the table as CSV");
}

bool grid_from_markdown(struct arena *arena, const char *text, struct grid *grid, struct error *err)
{
    struct strings lines = visible_lines(arena, text);
    const char *visible = strings_join(arena, lines, "\n");

    *grid = (struct grid){0};
    return read_lines(arena, lines, grid, err) && grid_add_html(arena, visible, grid, err);
}
