#include "registry/core/localized_text.h"

#include <strings.h>

#include "base/utf8.h"

enum { MAX_LANGUAGES = 16, MAX_LANGUAGE_TAG = 16, MAX_REASON = 1000 };

bool localized_text_parse(struct arena *arena, json_t *given, const char *what, size_t max_size,
                          json_t **localized, struct error *err)
{
    *localized = json_is_string(given) ? json_make(arena, "{sO}", "en", given) : given;
    if (!json_object_size(*localized) || json_object_size(*localized) > MAX_LANGUAGES)
        return FAIL(err, ERROR_INVALID, "%s must have 1 to %d languages, as in {\"en\": \"...\"}",
                    what, MAX_LANGUAGES);
    EACH_MEMBER(language, text, *localized) {
        if (!text_has_only(language, ALPHANUMERIC "-") || strlen(language) > MAX_LANGUAGE_TAG)
            return FAIL(err, ERROR_INVALID, "'%.40s' in %s is not a language tag such as en or zh",
                        language, what);
        if (!json_is_string(text) || !*text_trim(arena, json_string_value(text))
            || json_string_length(text) > max_size)
            return FAIL(err, ERROR_INVALID, "%s.%s must be text of 1 to %zu bytes", what, language,
                        max_size);
    }
    return true;
}

const char *localized_text_language(json_t *localized, const char *language)
{
    size_t size = strlen(language);

    if (json_object_get(localized, language))
        return language;
    EACH_MEMBER(tag, text, localized)
        if (strncasecmp(tag, language, size) == 0 && (!tag[size] || tag[size] == '-'))
            return tag;
    return json_object_get(localized, "en") ? "en"
                                            : json_object_iter_key(json_object_iter(localized));
}

const char *localized_text_in(json_t *localized, const char *language)
{
    return json_text_at(localized, localized_text_language(localized, language));
}

/* Clients print these on a terminal, so no control character may pass. */
static const char *one_line(struct arena *arena, const char *text)
{
    char *line = text_one_line(arena, text);

    utf8_make_printable(line);
    return line;
}

const char *localized_text_line(struct arena *arena, json_t *localized)
{
    struct strings texts = {0};

    PUSH(arena, texts, localized_text_in(localized, "en"));
    EACH_MEMBER(language, text, localized)
        strings_add(arena, &texts, json_string_value(text));
    return one_line(arena, strings_join(arena, texts, " "));
}

bool localized_text_parse_reason(struct arena *arena, const json_t *given, const char **reason,
                                 struct error *err)
{
    if (!json_is_string(given) || json_string_length(given) > MAX_REASON)
        return FAIL(err, ERROR_INVALID, "a reason must be text of at most %d bytes", MAX_REASON);
    *reason = one_line(arena, json_string_value(given));
    return true;
}
