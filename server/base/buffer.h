/* Growing text in an arena. Start one as `struct buffer out = {.arena = arena}`. */
#pragma once

#include "base/arena.h"

struct buffer {
    struct arena *arena;
    char *data; /* NUL-terminated once anything was added */
    size_t size, capacity;
};

void buffer_add_bytes(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_add_char(struct buffer *buffer, char c);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Never NULL. Valid until the next addition. */
char *buffer_text(struct buffer *buffer) __attribute__((returns_nonnull));

/* As HTML that is safe between tags, and in a quoted attribute. */
void buffer_add_escaped(struct buffer *out, const char *text);
