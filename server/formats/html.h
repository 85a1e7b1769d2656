/* HTML as a stream of tags and text, for the readers of this folder. */
#pragma once

#include "base/macros.h"

struct html_tag {
    const char *name; /* in lower case */
    const unsigned char **attributes;
    size_t line;
};

/* `close` and `text` may be NULL. Tags that the author left open are closed too. */
struct html_reader {
    void (*open)(void *context, const struct html_tag *tag);
    void (*close)(void *context, const char *name);
    void (*text)(void *context, const char *bytes, size_t size);
    void *context;
};

/* NULL if there is none. A bare attribute gives "". */
const char *html_attribute(const struct html_tag *tag, const char *name);

/* Takes UTF-8. False if it gave up before the end. */
MUST_CHECK bool html_read(const struct html_reader *reader, const char *bytes, size_t size);
