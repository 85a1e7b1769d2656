/* Text that people write for other people, in one or more languages: {"en": …, "zh": …}. */
#pragma once

#include "base/json.h"

/* Checks it. A bare string counts as English. `what` names it in the error. */
MUST_CHECK bool localized_text_parse(struct arena *arena, json_t *given, const char *what,
                                     size_t max_size, json_t **localized, struct error *err);

/* The key of the text in that language ("zh-CN" will do for "zh"), else in English, else in any. */
const char *localized_text_language(json_t *localized, const char *language);

/* That text. Both give NULL if there is none. */
const char *localized_text_in(json_t *localized, const char *language);

/* Every language, English first, on one line: for clients that cannot choose. */
const char *localized_text_line(struct arena *arena, json_t *localized);

/* Checks the reason for a yank or a status, and makes it one line. */
MUST_CHECK bool localized_text_parse_reason(struct arena *arena, const json_t *given,
                                            const char **reason, struct error *err);
