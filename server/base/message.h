/* What code tests or translates is a kind with arguments, worded last.
 *
 * A message is one string, so that it can be listed, compared and stored like any other. Plain text
 * is a message too, without a kind. The "messages" of www/strings/ word each kind: {1} is the first
 * argument as text, and {+1} as a message. A kind under "join." goes between all its arguments. */
#pragma once

#include "base/json.h"

/* A message without arguments, and one with: SAY(arena, KIND, ARGUMENT…). NULLs are left out. */
#define SAID(kind) "\1" kind
#define SAY(arena, kind, ...) message_make((arena), (kind), MESSAGE_LIST(__VA_ARGS__))
#define MESSAGE_LIST(...)                                                                          \
    ((struct strings){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__}))})

/* An argument that printf makes, of up to 255 bytes. It lasts for the enclosing block. */
#define PRINTED(...) message_print((char[256]){0}, __VA_ARGS__)

/* As FAIL, for an error that a visitor reads: FAIL_SAYING(err, ERROR_…, KIND, ARGUMENT…). */
#define FAIL_SAYING(err, error, kind, ...)                                                         \
    (message_fail((err), (error), (kind), MESSAGE_LIST(NULL, __VA_ARGS__)), false)

const char *message_make(struct arena *arena, const char *kind, struct strings arguments);
const char *message_print(char text[static 256], const char *format, ...) PRINTF_LIKE(2);
void message_fail(struct error *err, enum error_kind error, const char *kind,
                  struct strings arguments);

bool message_is(const char *message, const char *kind);

/* NULL for plain text. */
const char *message_kind(struct arena *arena, const char *message);

/* `language` is a code such as "zh", or NULL for English. NULL stays NULL. */
const char *message_words(struct arena *arena, const char *language, const char *message);

/* The same as JSON. New references. */
json_t *message_json(const char *language, const char *message);
json_t *messages_json(const char *language, struct strings messages);
