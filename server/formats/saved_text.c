#include "formats/saved_text.h"

#include <iconv.h>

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
    char *plain = text_slice(arena, text, strlen(text));

    utf8_repair(plain);
    drop_colour_codes(plain);
    EACH_OF(spelling, spellings)
        if (strstr(plain, (*spelling)[0]))
            plain = text_replace(arena, plain, (*spelling)[0], (*spelling)[1]);
    return plain;
}

/* NULL if the bytes are not text in that encoding. */
static const char *convert(struct arena *arena, const char *encoding, const char *bytes,
                           size_t size)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    size_t capacity = 3 * size, room = capacity;
    char *text = arena_alloc(arena, capacity + 1), *out = text, *in = (char *)bytes;

    if ((intptr_t)converter == -1)
        return NULL;
    bool whole = iconv(converter, &in, &size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    return whole && utf8_is_valid(text, capacity - room) ? text : NULL;
}

bool saved_text_decode(struct arena *arena, const char *bytes, size_t size, const char **text,
                       struct error *err)
{
    const char *decoded = NULL;

    /* UTF-16 starts with a byte order mark, or with the zero half of an ASCII character. */
    if (size > 1
        && (!memcmp(bytes, "\xFF\xFE", 2) || !memcmp(bytes, "\xFE\xFF", 2)
            || !bytes[0] != !bytes[1]))
        decoded = convert(arena, bytes[0] ? "UTF-16" : "UTF-16BE", bytes, size);
    else if (!utf8_is_valid(bytes, size))
        decoded = convert(arena, "CP1252", bytes, size);
    if (!decoded && memchr(bytes, 0, size))
        return FAIL(err, ERROR_INVALID,
                    "it is not a text file; save it as UTF-8 text, or a spreadsheet as CSV");
    *text = saved_text_plain(arena, decoded ? decoded : text_slice(arena, bytes, size));
    return true;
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
