/* Text that people write for other people, in one or more languages: {"en": …, "zh": …}. */
#pragma once

#include "base/json.h"

/* Checks it. A bare string counts as English. `what` names it in the error. */
MUST_CHECK bool prose_parse(struct arena *arena, json_t *given, const char *what, size_t max_size,
                            json_t **prose, struct error *err);

/* The key of the text in that language ("zh-CN" will do for "zh"), else in English, else in any. */
const char *prose_language(json_t *prose, const char *language);

/* That text. Both give NULL for no prose. */
const char *prose_in(json_t *prose, const char *language);

/* Every language, English first, on one line: for clients that cannot choose. */
const char *prose_line(struct arena *arena, json_t *prose);

/* Checks the reason for a yank or a status, and makes it one line. */
MUST_CHECK bool prose_parse_reason(struct arena *arena, const json_t *given, const char **reason,
                                   struct error *err);
