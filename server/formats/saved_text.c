#include "formats/saved_text.h"

#include "base/file.h"
#include "base/utf8.h"

/* What a terminal's colours leave in text that was piped to a file. */
static void drop_colour_codes(char *text)
{
    char *out = text;

    for (const char *at = text; *at; at++) {
        const char *end = text_starts(at, "\033[") ? at + 2 + strspn(at + 2, DIGITS ";") : "";
        if (*end == 'm' || *end == 'K')
            at = end;
        else
            *out++ = *at;
    }
    *out = 0;
}

char *saved_text_plain(struct arena *arena, const char *text)
{
    static const char *const spellings[][2] = {
        {"\r\r\n", "\n"}, {"\r\n", "\n"},   {"\r", "\n"},    {"\uFEFF", ""},  {"\u200B", ""},
        {"\u00A0", " "},  {"\u202F", " "},  {"\u3000", " "}, {"\u2018", "'"}, {"\u2019", "'"},
        {"\u201C", "\""}, {"\u201D", "\""}, {"\u2010", "-"}, {"\u2011", "-"}, {"\u2013", "-"},
        {"\u2014", "-"},  {"\u2212", "-"}};
    char *plain = text_copy(arena, text);

    utf8_repair(plain);
    drop_colour_codes(plain);
    EACH_OF(spelling, spellings)
        if (strstr(plain, (*spelling)[0]))
            plain = text_replace(arena, plain, (*spelling)[0], (*spelling)[1]);
    return plain;
}

bool saved_text_decode(struct arena *arena, const char *bytes, size_t size, const char **text,
                       struct error *err)
{
    size_t good = utf8_valid_size(bytes, size), line = 1;

    *text = saved_text_plain(arena, text_slice(arena, bytes, good));
    if (good == size)
        return true;
    for (const char *at = *text; (at = strchr(at, '\n')); at++)
        line++;
    return FAIL(err, ERROR_INVALID,
                "line %zu is not UTF-8 text; save it as UTF-8 (in Excel as \"CSV UTF-8\", in "
                "PowerShell with Out-File -Encoding utf8)",
                line);
}

bool saved_text_read(struct arena *arena, const char *path, size_t limit, const char **text,
                     struct error *err)
{
    AUTO_FD int fd = -1;
    struct buffer content = {.arena = arena};
    uint64_t size;

    if (!file_open(path, &fd, &size, err))
        return false;
    return (file_read_rest(fd, limit, &content, err)
            && saved_text_decode(arena, buffer_text(&content), content.size, text, err))
           || FAIL(err, err->kind, "%s: %s", path, err->message);
}
