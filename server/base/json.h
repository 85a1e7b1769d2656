/* Jansson values that live in an arena, and conversions that cannot fail. */
#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): these declare their variables. */

/* Sets `item` to each element of an array, or of NULL, and ITEM_index to its place. */
#define EACH_JSON(item, array)                                                                     \
    for (json_t * item, *item##_all = (json_t *)(array); item##_all; item##_all = NULL)            \
        for (size_t item##_index = 0; (item = json_array_get(item##_all, item##_index));           \
             item##_index++)

#define EACH_MEMBER(key, value, object)                                                            \
    for (json_t * value, *key##_all = (object); key##_all; key##_all = NULL)                       \
        for (const char *key = ""; key; key = NULL)                                                \
            json_object_foreach(key##_all, key, value)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Hands the reference to the arena, and returns the value. */
json_t *json_keep(struct arena *arena, json_t *value);

/* As json_pack, for a value that the arena owns, and for one more item of an array. */
#define json_make(arena, ...) json_keep(arena, json_pack(__VA_ARGS__))
#define json_push(array, ...) json_array_append_new(array, json_pack(__VA_ARGS__))

/* Sets a key, taking over the reference. */
void json_put(json_t *object, const char *key, json_t *value);
#define json_put_pack(object, key, ...) json_put(object, key, json_pack(__VA_ARGS__))
#define json_put_text(object, key, text) json_put(object, key, json_text(text))
#define json_put_bool(object, key, truth) json_put(object, key, json_boolean(truth))

/* New references. NULL text gives null; bytes that are not UTF-8 become '?'. */
json_t *json_text(const char *text);
json_t *json_texts(struct strings list);

/* The string under a key, borrowed, or NULL if there is none. */
const char *json_text_at(const json_t *object, const char *key);
#define json_says(object, key, text) text_equal(json_text_at(object, key), text)

/* The integer or truth under a key, or 0. */
#define json_true_at(object, key) json_is_true(json_object_get(object, key))
#define json_number_at(object, key) json_integer_value(json_object_get(object, key))

/* The strings of an array, borrowed. */
#define json_strings_at(arena, object, key) json_to_strings(arena, json_object_get(object, key))
struct strings json_to_strings(struct arena *arena, const json_t *array);

char *json_to_text(struct arena *arena, const json_t *value, size_t jansson_flags);

/* Appends what json_text would give, as JSON text. */
void json_write_text(struct buffer *out, const char *text);

/* Parses an object that the arena then owns. A byte order mark is skipped. */
MUST_CHECK bool json_parse_object(struct arena *arena, const char *text, size_t size,
                                  json_t **object, struct error *err);

/* Refuses a key that is not in the space-separated list. */
MUST_CHECK bool json_check_keys(json_t *object, const char *allowed, struct error *err);
/* The same, and a value that is neither a string nor null. */
MUST_CHECK bool json_check_texts(json_t *object, const char *allowed, struct error *err);
