/* NUL-terminated strings and lists of them. Results belong to the arena. Case means ASCII case. */
#pragma once

#include "base/arena.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC DIGITS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define WHITE_SPACE " \t\r\n\f\v"

struct strings LIST_OF(const char *);

/* Sets `item` to each string of a list. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declarator. */
#define EACH_STRING(item, list)                                                                    \
    for (const char *item, **item##_at = (list).items;                                             \
         item##_at && item##_at < (list).items + (list).count && (item = *item##_at, true);        \
         item##_at++)
/* The same for each piece that text_split gives. */
#define EACH_PIECE(item, arena, text, separators)                                                  \
    for (struct strings item##_all = text_split(arena, text, separators); item##_all.count;        \
         item##_all.count = 0)                                                                     \
        EACH_STRING(item, item##_all)
/* NOLINTEND(bugprone-macro-parentheses) */

char *text_copy(struct arena *arena, const char *text); /* NULL stays NULL */
char *text_slice(struct arena *arena, const char *start, size_t size);
char *text_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *text_lower(struct arena *arena, const char *text);
char *text_trim(struct arena *arena, const char *text);
char *text_one_line(struct arena *arena, const char *text); /* white space becomes one space */
char *text_replace(struct arena *arena, const char *text, const char *old, const char *new);
char *text_hex(struct arena *arena, const unsigned char *bytes, size_t size);

/* One word for a POSIX shell: always in quotes, or only if it needs them. */
const char *text_shell_quoted(struct arena *arena, const char *text);
const char *text_shell_word(struct arena *arena, const char *text);

/* NULL equals only NULL. */
bool text_equal(const char *left, const char *right);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);

/* What follows the last slash. */
const char *text_base_name(const char *path);

/* True if the text is not empty and has only these characters. */
bool text_has_only(const char *text, const char *characters);

/* True if the text is one of the space-separated words. */
bool text_is_one_of(const char *text, const char *words);

/* Reads plain decimal digits, up to INT64_MAX. */
MUST_CHECK bool text_to_number(const char *text, int64_t *number);

/* The pieces between any of the separator characters, without empty ones. */
struct strings text_split(struct arena *arena, const char *text, const char *separators);

/* The pieces between separators, empty ones included. */
struct strings text_fields(struct arena *arena, const char *text, char separator);

#define PUSH_FORMAT(arena, list, ...) PUSH(arena, list, text_format(arena, __VA_ARGS__))

bool strings_contain(struct strings list, const char *text);
bool strings_equal(struct strings left, struct strings right);

/* Appends the text, borrowed, unless the list has it. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
void strings_sort(struct strings list);
char *strings_join(struct arena *arena, struct strings list, const char *separator);
