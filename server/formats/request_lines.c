#include "formats/request_lines.h"

#include <ctype.h>

#include "base/digest.h"
#include "base/message.h"
#include "base/url.h"
#include "pkg/torch.h"

enum { MAX_LINE_SIZE = 4000, MAX_CLAUSES = 32 };

static bool pass_over(struct arena *arena, const char *text, struct request_lines *lines)
{
    if (lines->passed_over.count < REQUEST_LINES_MAX)
        PUSH_FORMAT(arena, lines->passed_over, "%.200s", text);
    return true;
}

/* `place` is a URL or a path, and perhaps a marker after it. */
static void note_wheel(struct arena *arena, const char *place, struct request_lines *lines)
{
    const char *marker = strchr(place, ';');
    const char *path = text_trim(arena, text_slice(arena, place, strcspn(place, ";#?[")));
    const char *filename = url_decode(arena, text_base_name(text_replace(arena, path, "\\", "/")));

    if (filename && text_ends(filename, ".whl") && lines->wheels.count < REQUEST_LINES_MAX)
        PUSH(arena, lines->wheels, {filename, marker ? text_trim(arena, marker + 1) : ""});
}

static bool add_line(struct arena *arena, const char *text, struct strings hashes,
                     struct request_lines *lines, struct error *err)
{
    struct request_line parsed = {.text = text, .hashes = hashes};
    size_t most = lines->most ? lines->most : REQUEST_LINES_MAX;
    struct requirement *requirement = &parsed.requirement;

    if (lines->count == most)
        return FAIL_SAYING(err, ERROR_TOO_LARGE, "refusal.many-requirements", PRINTED("%zu", most));

    bool is_valid =
        strlen(text) <= MAX_LINE_SIZE
        && text_has_only(text, ALPHANUMERIC " ._-+*,;:/=<>~!@#%&?()[]'\"")
        && requirement_parse(arena, text, requirement)
        && (!*requirement->extras || text_has_only(requirement->extras, ALPHANUMERIC "._-, "));
    parsed.is_url = is_valid && *requirement->specifier == '@';
    if (!is_valid
        || !(parsed.is_url || specifier_parse(arena, requirement->specifier, &parsed.versions)))
        return lines->is_lenient
                   ? pass_over(arena, text, lines)
                   : FAIL_SAYING(err, ERROR_INVALID, "refusal.requirement", PRINTED("%.80s", text));
    if (parsed.is_url)
        note_wheel(arena, strchr(text, '@') + 1, lines);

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

/* Cuts off the options that follow a requirement, and gives its hashes. */
static struct strings cut_options(struct arena *arena, char *line, struct request_lines *lines)
{
    char *start = strstr(line, " --");
    struct strings hashes = {0}, others = {0};
    bool is_hash = false;

    if (!start)
        return hashes;
    EACH_PIECE(word, arena, text_replace(arena, start, "--hash=", "--hash "), " ") {
        const char *digits = is_hash ? text_after(text_lower(arena, word), "sha256:") : NULL;
        if (digits && digest_is_sha256(digits))
            PUSH(arena, hashes, digits);
        else if (!is_hash && !text_equal(word, "--hash"))
            PUSH(arena, others, word);
        is_hash = text_equal(word, "--hash");
    }
    if (others.count)
        pass_over(arena, strings_join(arena, others, " "), lines);
    *start = '\0';
    return hashes;
}

static bool is_place(const char *line)
{
    return *line == '.' || strcspn(line, "/\\") < strcspn(line, "@;")
           || (!strchr(line, '@') && text_ends(line, ".whl"));
}

static bool read_line(struct arena *arena, char *line, struct request_lines *lines,
                      struct error *err)
{
    if (*line == '-')
        return pass_over(arena, line, lines);

    struct strings hashes = cut_options(arena, line, lines);
    if (is_place(line)) {
        note_wheel(arena, line, lines);
        return pass_over(arena, line, lines);
    }
    if (strpbrk(line, ";@") || strlen(line) > MAX_LINE_SIZE)
        return add_line(arena, line, hashes, lines, err);

    struct strings texts = split_names(arena, line);
    EACH_STRING(text, texts)
        if (!add_line(arena, text, hashes, lines, err))
            return false;
    return true;
}

struct strings request_lines_split(struct arena *arena, const char *text)
{
    const char *joined = text_replace(arena, text_replace(arena, text, "\\\r\n", " "), "\\\n", " ");
    struct strings lines = {0};

    EACH_PIECE(raw, arena, joined, "\r\n") {
        char *line = text_format(arena, " %s", text_one_line(arena, raw));
        if (strstr(line, " #"))
            *strstr(line, " #") = '\0';
        line = text_trim(arena, line);
        if (*line)
            PUSH(arena, lines, line);
    }
    return lines;
}

bool request_lines_read(struct arena *arena, const char *text, struct request_lines *lines,
                        struct error *err)
{
    struct strings all = request_lines_split(arena, text);

    EACH_STRING(line, all)
        if (!read_line(arena, text_copy(arena, line), lines, err))
            return false;
    return true;
}

bool request_lines_read_json(struct arena *arena, json_t *fields, const char *key,
                             struct request_lines *lines, struct error *err)
{
    json_t *value = json_object_get(fields, key);
    struct strings texts = json_to_strings(arena, value);

    if (json_is_string(value))
        PUSH(arena, texts, json_string_value(value));
    else if (value && (!json_is_array(value) || texts.count != json_array_size(value)))
        return FAIL(err, ERROR_INVALID, "%s must be a string, or a list of strings", key);
    EACH_STRING(text, texts)
        if (!request_lines_read(arena, text, lines, err))
            return false;
    return true;
}
