#include "registry/index/verdict_metadata.h"

#include "base/message.h"
#include "pkg/filename.h"

#define OPENING "Metadata-Version: "
#define NAME_START "does-not-fit-here"

/* uv makes a file's name of it. */
enum { MAX_NAME_SIZE = 200 };

static const char *name_spelling(struct arena *arena, const char *words)
{
    struct buffer name = {.arena = arena};
    char *plain = text_lower(arena, words);

    for (char *at = plain; *at; at++)
        if (!strchr(LOWER_CASE DIGITS, *at))
            *at = ' ';
    buffer_add(&name, NAME_START);
    EACH_PIECE(word, arena, plain, " ") {
        if (name.size + strlen(word) >= MAX_NAME_SIZE)
            break;
        buffer_format(&name, "-%s", word);
    }
    return buffer_text(&name);
}

/* The bounds hold even if a stranger publishes that name on another index of the client's. Poetry
 * skips a line that it sees to be empty, and so gets a second one. */
const char *verdict_metadata_refusing(struct arena *arena, const char *filename,
                                      const char *objection, bool needs_no_python)
{
    const char *words = text_one_line(arena, message_words(arena, NULL, objection)),
               *required = name_spelling(arena, words);
    struct buffer text = {.arena = arena};
    struct filename name;

    buffer_add(&text, OPENING "2.1\n");
    if (filename_parse_listed(arena, filename, NULL, &name))
        buffer_format(&text, "Name: %s\nVersion: %s\n", name.project,
                      version_text(arena, &name.version));
    buffer_format(&text, "Summary: %s\nRequires-Dist: %s<0,>0\nRequires-Dist: %s<0\n", words,
                  required, required);
    if (needs_no_python)
        buffer_add(&text, "Requires-Python: <0\n");
    return buffer_text(&text);
}

bool verdict_metadata_names(const char *project)
{
    return text_starts(project, NAME_START "-");
}

/* After the first field, whose value may go on in indented lines. */
static size_t first_field_size(const char *text)
{
    const char *end = strchrnul(text, '\n');

    while (*end && (end[1] == ' ' || end[1] == '\t'))
        end = strchrnul(end + 1, '\n');
    return (size_t)(end - text) + (*end != '\0');
}

const char *verdict_metadata_requiring(struct arena *arena, const char *metadata,
                                       const char *requirement)
{
    size_t size = first_field_size(metadata);

    return text_format(arena, "%.*sRequires-Dist: %s\n%s", (int)size, metadata, requirement,
                       metadata + size);
}

char verdict_metadata_opening(uint64_t offset)
{
    return OPENING[offset < strlen(OPENING) ? offset : strlen(OPENING) - 1];
}

const char *verdict_metadata_after(struct arena *arena, const char *metadata, uint64_t sent)
{
    const char *unsent = &OPENING[sent < strlen(OPENING) ? sent : strlen(OPENING)];
    const char *lines = text_format(arena, "\n%s", metadata),
               *found = strcasestr(lines, "\nMetadata-Version:");

    if (!found)
        return text_format(arena, "%s2.1\n%s", unsent, metadata);

    const char *field = metadata + (found - lines), *value = field + strlen(OPENING) - 1,
               *end = field + first_field_size(field);
    value += strspn(value, " \t");
    return text_format(arena, "%s%.*s%.*s%s", unsent, (int)(end - value), value,
                       (int)(field - metadata), metadata, end);
}
