#include "registry/index/verdict_metadata.h"

#include "base/message.h"
#include "pkg/filename.h"

#define OPENING "Metadata-Version: "
#define NAME_START "does-not-fit-"

/* uv makes a file's name of it. */
enum { MAX_NAME_SIZE = 200 };

static const char *name_spelling(struct arena *arena, const char *words)
{
    struct buffer name = {.arena = arena};
    char *plain = text_lower(arena, words);

    for (char *at = plain; *at; at++)
        if (!strchr(LOWER_CASE DIGITS, *at))
            *at = ' ';
    buffer_add(&name, NAME_START "here");
    EACH_PIECE(word, arena, plain, " ") {
        if (name.size + strlen(word) >= MAX_NAME_SIZE)
            break;
        buffer_format(&name, "-%s", word);
    }
    return buffer_text(&name);
}

/* The bounds hold even if a stranger publishes that name on another index of the client's. */
const char *verdict_metadata_refusing(struct arena *arena, const char *filename,
                                      const char *objection)
{
    const char *words = text_one_line(arena, message_words(arena, NULL, objection));
    struct filename name;

    if (!filename_parse_listed(arena, filename, NULL, &name))
        return OPENING "2.1\n";
    return text_format(
        arena, OPENING "2.1\nName: %s\nVersion: %s\nSummary: %s\nRequires-Dist: %s<0,>0\n",
        name.project, version_text(arena, &name.version), words, name_spelling(arena, words));
}

bool verdict_metadata_names(const char *project)
{
    return text_starts(project, NAME_START "here-");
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
