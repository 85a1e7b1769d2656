#include "base/text.h"

#include <errno.h>

#include "base/buffer.h"

char *text_slice(struct arena *arena, const char *start, size_t size)
{
    char *text = arena_resize(arena, NULL, size + 1);

    text[size] = '\0';
    return memcpy(text, start, size);
}

char *text_copy(struct arena *arena, const char *text)
{
    return text ? text_slice(arena, text, strlen(text)) : NULL;
}

char *text_format(struct arena *arena, const char *format, ...)
{
    struct buffer out = {.arena = arena};

    PASS_FORMAT(format, buffer_format_list, &out);
    return buffer_text(&out);
}

char *text_lower(struct arena *arena, const char *text)
{
    char *lower = text_slice(arena, text, strlen(text));

    for (char *at = lower; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at += 'a' - 'A';
    return lower;
}

char *text_trim(struct arena *arena, const char *text)
{
    text += strspn(text, WHITE_SPACE);
    size_t size = strlen(text);
    while (size && strchr(WHITE_SPACE, text[size - 1]))
        size--;
    return text_slice(arena, text, size);
}

char *text_replace(struct arena *arena, const char *text, const char *old, const char *new)
{
    struct buffer out = {.arena = arena};

    for (const char *found; (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add_bytes(&out, text, (size_t)(found - text));
        buffer_add(&out, new);
    }
    buffer_add(&out, text);
    return buffer_text(&out);
}

char *text_hex(struct arena *arena, const unsigned char *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    char *hex = arena_alloc(arena, 2 * size + 1);

    for (size_t i = 0; i < size; i++) {
        hex[2 * i] = digits[bytes[i] >> 4];
        hex[2 * i + 1] = digits[bytes[i] & 15];
    }
    return hex;
}

const char *text_shell_quoted(struct arena *arena, const char *text)
{
    return text_format(arena, "'%s'", text_replace(arena, text, "'", "'\\''"));
}

const char *text_shell_word(struct arena *arena, const char *text)
{
    return text_has_only(text, ALPHANUMERIC "._-+=:/,@%") ? text : text_shell_quoted(arena, text);
}

bool text_equal(const char *left, const char *right)
{
    return left && right ? *left == *right && strcmp(left, right) == 0 : left == right;
}

const char *text_after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

bool text_starts(const char *text, const char *prefix)
{
    return text_after(text, prefix) != NULL;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t size = strlen(text), suffix_size = strlen(suffix);

    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool text_has_only(const char *text, const char *characters)
{
    return *text && !text[strspn(text, characters)];
}

bool text_is_one_of(const char *text, const char *words)
{
    for (const char *word = words; *word; word += *word == ' ') {
        const char *at = text;
        while (*word && *word != ' ' && *word == *at)
            word++, at++;
        if (at > text && !*at && (!*word || *word == ' '))
            return true;
        word = strchrnul(word, ' ');
    }
    return false;
}

bool text_to_number(const char *text, int64_t *number)
{
    if (!text_has_only(text, DIGITS))
        return false;
    errno = 0;
    *number = strtoll(text, NULL, 10);
    return errno == 0;
}

struct strings text_split(struct arena *arena, const char *text, const char *separators)
{
    struct strings pieces = {0};

    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t size = strcspn(text, separators);
        PUSH(arena, pieces, text_slice(arena, text, size));
        text += size;
    }
    return pieces;
}

struct strings text_fields(struct arena *arena, const char *text, char separator)
{
    struct strings fields = {0};

    for (char *field = text_slice(arena, text, strlen(text)), *end; field; field = end) {
        PUSH(arena, fields, field);
        if ((end = strchr(field, separator)))
            *end++ = '\0';
    }
    return fields;
}

bool strings_contain(struct strings list, const char *text)
{
    EACH_STRING(item, list)
        if (text_equal(item, text))
            return true;
    return false;
}

bool strings_equal(struct strings left, struct strings right)
{
    if (left.count != right.count)
        return false;
    for (size_t i = 0; i < left.count; i++)
        if (!text_equal(left.items[i], right.items[i]))
            return false;
    return true;
}

void strings_add(struct arena *arena, struct strings *list, const char *text)
{
    if (!strings_contain(*list, text))
        PUSH(arena, *list, text);
}

static int compare_strings(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void strings_sort(struct strings list)
{
    SORT(list, compare_strings);
}

char *strings_join(struct arena *arena, struct strings list, const char *separator)
{
    struct buffer out = {.arena = arena};

    for (size_t i = 0; i < list.count; i++) {
        if (i)
            buffer_add(&out, separator);
        buffer_add(&out, list.items[i]);
    }
    return buffer_text(&out);
}

char *text_one_line(struct arena *arena, const char *text)
{
    return strings_join(arena, text_split(arena, text, WHITE_SPACE), " ");
}
