#include "pages/sheet.h"

#include "base/buffer.h"
#include "base/utf8.h"
#include "registry/core/localized_text.h"
#include "registry/files/file_link.h"
#include "registry/overview/overview.h"
#include "registry/search/search_index.h"

enum { MAX_ROWS = 20000 };

#define CSV_HEAD                                                                                   \
    "filename,project,version,accelerator,cuda,cudnn,cc,python,abi,platform,labels,built,"         \
    "uploaded,size,status,warning,sha256,url"
#define MARKDOWN_COLUMNS "file version cuda cudnn cc built status"

struct sheet {
    const struct page *page;
    struct buffer rows;
    struct strings warnings; /* each once, with its date */
};

/* A spreadsheet runs a cell that starts with one of these. Where the list separator is a semicolon,
 * a cell starts after each of those too, quotes or not. */
static void add_csv_cell(struct buffer *out, const char *text, const char *ending)
{
    bool quoted = strpbrk(text, "\",;\r\n\t") != NULL, at_start = true;

    buffer_add(out, quoted ? "\"" : "");
    for (; *text; text++) {
        if (at_start && strchr("=+-@", *text))
            buffer_add_char(out, '\'');
        at_start = strchr(";\r\n\t", *text) || (at_start && strchr(" \"", *text));
        buffer_add_bytes(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    }
    buffer_format(out, "%s%s", quoted ? "\"" : "", ending);
}

static const char *labels_of(struct arena *arena, struct facts facts)
{
    struct strings labels = {0};

    EACH(fact, facts)
        if (text_starts(fact->key, LABEL_PREFIX))
            PUSH_FORMAT(arena, labels, "%s=%s", text_after(fact->key, LABEL_PREFIX), fact->value);
    return strings_join(arena, labels, " ");
}

/* As an uploader would declare them. */
static const char *capabilities_of(struct arena *arena, struct facts facts)
{
    struct strings all = facts_list(arena, facts, "sass"), ptx = facts_list(arena, facts, "ptx");

    EACH_STRING(capability, ptx)
        PUSH_FORMAT(arena, all, "compute_%s", text_replace(arena, capability, ".", ""));
    return strings_join(arena, all, ",");
}

static const char *url_of(const struct sheet *sheet, struct arena *arena, const struct build *build)
{
    struct op op = *sheet->page->op;

    op.arena = arena;
    return file_url_of(&op, build);
}

static bool add_csv_row(void *context, struct arena *scratch, const struct entry *entry)
{
    struct sheet *sheet = context;
    const struct build *build = entry->build;
    const struct filename *name = &build->package.name;
    struct facts facts = build->package.facts;
    const char *cells[] = {
        name->text,
        name->project,
        version_text(scratch, &name->version),
        facts_get(facts, "accelerator"),
        facts_get(facts, CUDA_KEY),
        facts_get(facts, "cudnn"),
        capabilities_of(scratch, facts),
        strings_join(scratch, name->python, ","),
        strings_join(scratch, name->abi, ","),
        strings_join(scratch, name->platform, ","),
        labels_of(scratch, facts),
        facts_get(facts, "built"),
        build->uploaded,
        build->size ? text_format(scratch, "%llu", (unsigned long long)build->size) : NULL,
        search_status_name(search_status_of(entry)),
        entry->offer.alarm
            ? localized_text_in(entry->offer.alarm->text, sheet->page->language->code)
            : entry->offer.yanked,
        build_hash(build),
        offer_serves(entry->offer.status) ? url_of(sheet, scratch, build) : NULL,
    };

    EACH_OF(cell, cells)
        add_csv_cell(&sheet->rows, *cell ? *cell : "",
                     cell + 1 < cells + COUNT_OF(cells) ? "," : "\r\n");
    return true;
}

/* On one line, and with nothing that Markdown would take for markup. */
static const char *as_markdown(struct arena *arena, const char *text)
{
    char *line = text_one_line(arena, text ? text : "");
    struct buffer out = {.arena = arena};

    utf8_make_printable(line);
    for (const char *at = line; *at; at++) {
        if (strchr("\\`*_[]<>|&~$", *at))
            buffer_add_char(&out, '\\');
        buffer_add_char(&out, *at);
    }
    return buffer_text(&out);
}

static const char *word(const struct page *page, struct arena *arena, const char *group,
                        const char *key)
{
    const char *name = text_format(arena, "%s:%s.%s", page->language->code, group, key), *text;

    return templates_render(arena, page->templates, name, NULL, &text, page->op->err) ? text : key;
}

static bool add_markdown_row(void *context, struct arena *scratch, const struct entry *entry)
{
    struct sheet *sheet = context;
    const struct page *page = sheet->page;
    const struct build *build = entry->build;
    struct facts facts = build->package.facts;
    const char *emphasis = offer_recommends(entry->offer.status) ? "" : "**";
    enum accelerator accelerator = facts_accelerator(facts);
    const char *cells[] = {version_text(scratch, &build->package.name.version),
                           accelerator == ACCELERATOR_CUDA ? facts_get(facts, CUDA_KEY)
                                                           : accelerators[accelerator].title,
                           facts_get(facts, "cudnn"), capabilities_of(scratch, facts),
                           facts_get(facts, "built")};
    const char *name = as_markdown(scratch, build->package.name.text);

    if (offer_serves(entry->offer.status))
        name = text_format(scratch, "[%s](%s)", name, url_of(sheet, scratch, build));
    buffer_format(&sheet->rows, "| %s |", name);
    EACH_OF(cell, cells)
        buffer_format(&sheet->rows, " %s |", as_markdown(scratch, *cell));
    buffer_format(&sheet->rows, " %s%s%s |\n", emphasis,
                  word(page, scratch, "status", search_status_name(search_status_of(entry))),
                  emphasis);
    if (!entry->offer.alarm)
        return true;

    const char *warning = text_format(
        scratch, "- **%s** %s\n", entry->offer.alarm->date,
        as_markdown(scratch, localized_text_in(entry->offer.alarm->text, page->language->code)));
    if (!strings_contain(sheet->warnings, warning))
        PUSH(page->op->arena, sheet->warnings, text_copy(page->op->arena, warning));
    return true;
}

static const char *markdown_head(const struct sheet *sheet)
{
    struct arena *arena = sheet->page->op->arena;
    struct strings columns = text_split(arena, MARKDOWN_COLUMNS, " ");
    struct buffer head = {.arena = arena};

    buffer_format(&head, "%s%s|", strings_join(arena, sheet->warnings, ""),
                  sheet->warnings.count ? "\n" : "");
    EACH_STRING(column, columns)
        buffer_format(&head, " %s |", word(sheet->page, arena, "key", column));
    buffer_add(&head, "\n|");
    for (size_t i = 0; i < columns.count; i++)
        buffer_add(&head, "---|");
    buffer_add(&head, "\n");
    return buffer_text(&head);
}

bool sheet_write(const struct page *page, enum sheet_format format, const char **text)
{
    struct sheet sheet = {.page = page, .rows.arena = page->op->arena};
    browse_visitor *add_row = format == SHEET_CSV ? add_csv_row : add_markdown_row;

    if (!overview_walk(page->op, page->query, MAX_ROWS, add_row, &sheet))
        return false;
    /* Excel takes a file without the byte order mark for another encoding. */
    *text =
        text_format(page->op->arena, "%s%s",
                    format == SHEET_CSV ? "\xEF\xBB\xBF" CSV_HEAD "\r\n" : markdown_head(&sheet),
                    buffer_text(&sheet.rows));
    return true;
}
