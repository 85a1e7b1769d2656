/* Text as editors, spreadsheets and Windows save it, made plain: valid UTF-8 without a byte order
 * mark or colour codes, with "\n" between lines, and with ASCII for typographic spaces, quotes and
 * dashes. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Bytes that are not UTF-8 become '?'. */
char *saved_text_plain(struct arena *arena, const char *text);

/* Refuses what is not UTF-8, and names the line. */
MUST_CHECK bool saved_text_decode(struct arena *arena, const char *bytes, size_t size,
                                  const char **text, struct error *err);

/* The same from a file of at most `limit` bytes. */
MUST_CHECK bool saved_text_read(struct arena *arena, const char *path, size_t limit,
                                const char **text, struct error *err);
