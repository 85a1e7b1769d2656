#include "formats/request_lines.h"

#include <ctype.h>

#include "base/message.h"
#include "pkg/torch.h"

enum { MAX_LINE_SIZE = 1000, MAX_CLAUSES = 32 };

static bool add_line(struct arena *arena, const char *text, struct request_lines *lines,
                     struct error *err)
{
    struct request_line parsed = {.text = text};
    struct requirement *requirement = &parsed.requirement;

    if (lines->count == REQUEST_LINES_MAX)
        return FAIL_SAYING(err, ERROR_TOO_LARGE, "refusal.many-requirements",
                           PRINTED("%d", REQUEST_LINES_MAX));

    bool is_valid =
        strlen(text) <= MAX_LINE_SIZE
        && text_has_only(text, ALPHANUMERIC " ._-+*,;:/=<>~!@#%&?()[]'\"")
        && requirement_parse(arena, text, requirement)
        && (!*requirement->extras || text_has_only(requirement->extras, ALPHANUMERIC "._-, "));
    parsed.is_url = is_valid && *requirement->specifier == '@';
    if (!is_valid
        || !(parsed.is_url || specifier_parse(arena, requirement->specifier, &parsed.versions)))
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.requirement", PRINTED("%.80s", text));
    size_t clauses = parsed.versions.count + 1;
    EACH(earlier, *lines)
        clauses += text_equal(earlier->requirement.project, requirement->project)
                       ? earlier->versions.count + 1
                       : 0;
    if (clauses > MAX_CLAUSES)
        return FAIL_SAYING(err, ERROR_INVALID, "refusal.many-clauses", requirement->project,
                           PRINTED("%d", MAX_CLAUSES));
    PUSH(arena, *lines, parsed);
    return true;
}

static bool is_inside_extras(const char *text)
{
    return strchr(text, '[') && !strchr(text, ']');
}

/* A space or a comma parts two requirements only where a name follows. */
static struct strings split_names(struct arena *arena, const char *line)
{
    struct strings words = text_split(arena, text_replace(arena, line, ",", ", "), " "),
                   found = {0};

    EACH_STRING(word, words) {
        const char **last = found.items ? &found.items[found.count - 1] : NULL;
        /* In a query, the plus sign of 2.6.0+cu124 arrives as a space. */
        if (last && strstr(*last, "==")
            && (channel_parse(word).version.count || text_equal(word, "cpu")))
            *last = text_format(arena, "%s+%s", *last, word);
        else if (last
                 && (!isalpha((unsigned char)*word) || is_inside_extras(*last)
                     || strchr("=<>", (*last)[strlen(*last) - 1])))
            *last = text_format(arena, "%s%s", *last, word);
        else
            PUSH(arena, found, word);
    }
    EACH(text, found)
        *text = text_slice(arena, *text, strlen(*text) - text_ends(*text, ","));
    return found;
}

static bool read_line(struct arena *arena, const char *raw, struct request_lines *lines,
                      struct error *err)
{
    char *line = text_format(arena, " %s", text_one_line(arena, raw));
    static const char *const endings[] = {" #", " --hash"};

    EACH_OF(ending, endings)
        if (strstr(line, *ending))
            *strstr(line, *ending) = '\0';
    line = text_trim(arena, line);
    if (!*line)
        return true;
    if (*line == '-' || *line == '.' || strcspn(line, "/\\") < strcspn(line, "@;")) {
        if (lines->passed_over.count < REQUEST_LINES_MAX)
            PUSH_FORMAT(arena, lines->passed_over, "%.200s", line);
        return true;
    }
    if (strpbrk(line, ";@") || strlen(line) > MAX_LINE_SIZE)
        return add_line(arena, line, lines, err);

    struct strings texts = split_names(arena, line);
    EACH_STRING(text, texts)
        if (!add_line(arena, text, lines, err))
            return false;
    return true;
}

bool request_lines_read(struct arena *arena, const char *text, struct request_lines *lines,
                        struct error *err)
{
    const char *joined = text_replace(arena, text_replace(arena, text, "\\\r\n", " "), "\\\n", " ");

    EACH_PIECE(line, arena, joined, "\r\n")
        if (!read_line(arena, line, lines, err))
            return false;
    return true;
}
