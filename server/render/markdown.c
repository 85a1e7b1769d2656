#include "render/markdown.h"

#include <md4c-html.h>
#include <strings.h>

#include "base/text.h"

enum { MAX_COLUMNS = 32, MAX_REFERENCE_BYTES = 16 * 1024 * 1024, MAX_OUTPUT = 2 * 1024 * 1024 };

/* md4c pads each row of a table to the width of its head, and copies a definition into each of its
 * references. Either makes the work grow as the square of the text. */
static bool could_explode(const char *text)
{
    size_t brackets = 0, longest_definition = 0, bars = 0;

    for (const char *at = text; *at; at++) {
        bars = *at == '\n' || *at == '\r' ? 0 : bars + (*at == '|');
        brackets += *at == '[';
        if (bars > MAX_COLUMNS)
            return true;
    }
    for (const char *at = strstr(text, "]:"), *end; at; at = strstr(end, "]:")) {
        end = strstr(at, "\n\n");
        end = end ? end : at + strlen(at);
        if ((size_t)(end - at) > longest_definition)
            longest_definition = (size_t)(end - at);
    }
    return brackets * longest_definition > MAX_REFERENCE_BYTES;
}

static void collect(const char *bytes, unsigned size, void *context)
{
    struct buffer *html = context;

    if (html->size <= MAX_OUTPUT)
        buffer_add_bytes(html, bytes, size);
}

static bool is_safe_target(const char *url)
{
    static const char *const schemes[] = {"http://", "https://", "mailto:"};

    EACH_OF(scheme, schemes)
        if (strncasecmp(url, *scheme, strlen(*scheme)) == 0)
            return true;
    return false;
}

/* The tag as it may go out. md4c has escaped all of the author's <, > and quotes, so that what
 * looks like a tag or an attribute is one. */
static void add_tag(struct buffer *out, const char *tag, size_t size)
{
    const char *target = text_after(tag, "<a href=\""), *name = tag + 1 + (tag[1] == '/');

    if (target && is_safe_target(target)) {
        buffer_add_bytes(out, tag, size - 1);
        buffer_add(out, " rel=\"nofollow ugc noreferrer\">");
    } else if (target) {
        buffer_add(out, "<a>");
    } else if (text_starts(name, "img ")) {
        const char *description = memmem(tag, size, "alt=\"", strlen("alt=\""));
        description = description ? description + strlen("alt=\"") : "";
        buffer_add_bytes(out, description, strcspn(description, "\"<>"));
    } else if (name[0] == 'h' && name[1] >= '1' && name[1] <= '6') {
        buffer_add_bytes(out, tag, (size_t)(name - tag));
        buffer_format(out, "h%c>", name[1] < '4' ? name[1] + 2 : '6');
    } else {
        buffer_add_bytes(out, tag, size);
    }
}

void markdown_render(struct buffer *out, const char *text)
{
    const unsigned flags =
        MD_FLAG_NOHTML | MD_FLAG_TABLES | MD_FLAG_STRIKETHROUGH | MD_FLAG_PERMISSIVEURLAUTOLINKS;
    AUTO_ARENA struct arena scratch = {0};
    struct buffer html = {.arena = &scratch};

    if (could_explode(text) || md_html(text, (unsigned)strlen(text), collect, &html, flags, 0) != 0
        || html.size > MAX_OUTPUT) {
        buffer_add_escaped(out, text);
        return;
    }
    for (const char *at = buffer_text(&html); *at;) {
        size_t plain = strcspn(at, "<"), tag = strcspn(at + plain, ">");
        buffer_add_bytes(out, at, plain);
        if (!at[plain + tag])
            return;
        add_tag(out, at + plain, tag + 1);
        at += plain + tag + 1;
    }
}
