#include "cli/output.h"

#include <stdio.h>

#include "base/buffer.h"
#include "base/log.h"
#include "base/utf8.h"

void output_line(const char *format, ...)
{
    char line[8192];

    PASS_FORMAT(format, vsnprintf, line, sizeof line);
    utf8_make_printable(line);
    puts(line);
    fflush(stdout);
}

void output_json(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2));
    putchar('\n');
}

void output_warnings(const json_t *answer)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings warnings = json_strings_at(&scratch, answer, "warnings");

    EACH_STRING(warning, warnings)
        log_line("warning: %s", warning);
}

const char *output_value(struct arena *arena, const json_t *value, const char *absent)
{
    if (!value || json_is_null(value))
        return absent;
    if (json_is_array(value))
        return json_array_size(value) ? strings_join(arena, json_to_strings(arena, value), ", ")
                                      : "none";
    return json_is_string(value) ? json_string_value(value) : json_to_text(arena, value, 0);
}

void output_table(json_t *rows, const char *keys)
{
    AUTO_ARENA struct arena scratch = {0};
    struct strings columns = text_split(&scratch, keys, " ");

    if (json_is_object(rows))
        rows = json_make(&scratch, "[O]", rows);

    size_t count = json_array_size(rows) + 1;
    struct buffer *lines = arena_alloc(&scratch, count * sizeof *lines);
    size_t width = 0;

    EACH_STRING(key, columns) {
        size_t start = width ? width + 2 : 0;
        for (size_t i = 0; i < count; i++) {
            const char *cell =
                i ? output_value(&scratch, json_object_get(json_array_get(rows, i - 1), key), "-")
                  : key;
            lines[i].arena = &scratch;
            buffer_format(&lines[i], "%*s%s", (int)(start - lines[i].size), "", cell);
            width = lines[i].size > width ? lines[i].size : width;
        }
    }
    for (size_t i = 0; i < count; i++)
        output_line("%s", lines[i].data);
}
