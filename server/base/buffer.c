#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

/* Extends the text by `size` bytes, and returns where they go. */
static inline char *extend(struct buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->size + size >= buffer->capacity) {
        buffer->capacity = buffer->size * 2 + size + 32;
        buffer->data = arena_resize(buffer->arena, buffer->data, buffer->capacity);
    }
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return buffer->data + buffer->size - size;
}

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(extend(buffer, size), bytes, size);
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_add_bytes(buffer, text, strlen(text));
}

void buffer_add_char(struct buffer *buffer, char c)
{
    *extend(buffer, 1) = c;
}

static bool has_only_strings(const char *format)
{
    while ((format = strchr(format, '%')))
        if (*++format != 's')
            return false;
    return true;
}

/* Most formats only join strings, which vsnprintf takes three times as long for. */
static void join_strings(struct buffer *buffer, const char *format, va_list arguments)
{
    for (const char *sign; (sign = strchr(format, '%')); format = sign + 2) {
        const char *text = va_arg(arguments, const char *);
        buffer_add_bytes(buffer, format, (size_t)(sign - format));
        buffer_add(buffer, text ? text : "(null)");
    }
    buffer_add(buffer, format);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
{
    char usual[256];
    va_list again;

    if (has_only_strings(format)) {
        join_strings(buffer, format, arguments);
        return;
    }
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(usual, sizeof usual, format, arguments);
    if (size < sizeof usual)
        memcpy(extend(buffer, size), usual, size);
    else
        vsnprintf(extend(buffer, size), size + 1, format, again);
    va_end(again);
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    PASS_FORMAT(format, buffer_format_list, buffer);
}

char *buffer_text(struct buffer *buffer)
{
    extend(buffer, 0);
    return buffer->data;
}

void buffer_add_escaped(struct buffer *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};

    for (;;) {
        size_t plain = strcspn(text, special);
        buffer_add_bytes(out, text, plain);
        if (!text[plain])
            return;
        buffer_add(out, entities[strchr(special, text[plain]) - special]);
        text += plain + 1;
    }
}
