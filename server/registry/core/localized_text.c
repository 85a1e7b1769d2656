#include "registry/core/prose.h"

#include <strings.h>

#include "base/utf8.h"

enum { MAX_LANGUAGES = 16, MAX_LANGUAGE_TAG = 16, MAX_REASON = 1000 };

bool prose_parse(struct arena *arena, json_t *given, const char *what, size_t max_size,
                 json_t **prose, struct error *err)
{
    *prose = json_is_string(given) ? json_keep(arena, json_pack("{sO}", "en", given)) : given;
    if (!json_object_size(*prose) || json_object_size(*prose) > MAX_LANGUAGES)
        return FAIL(err, ERROR_INVALID, "%s must have 1 to %d languages, as in {\"en\": \"...\"}",
                    what, MAX_LANGUAGES);
    EACH_MEMBER(language, text, *prose) {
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

const char *prose_language(json_t *prose, const char *language)
{
    size_t size = strlen(language);

    if (json_object_get(prose, language))
        return language;
    EACH_MEMBER(tag, text, prose)
        if (strncasecmp(tag, language, size) == 0 && (!tag[size] || tag[size] == '-'))
            return tag;
    return json_object_get(prose, "en") ? "en" : json_object_iter_key(json_object_iter(prose));
}

const char *prose_in(json_t *prose, const char *language)
{
    return json_text_at(prose, prose_language(prose, language));
}

/* Clients print these on a terminal, so no control character may pass. */
static const char *one_line(struct arena *arena, const char *text)
{
    char *line = text_one_line(arena, text);

    utf8_make_printable(line);
    return line;
}

const char *prose_line(struct arena *arena, json_t *prose)
{
    struct strings texts = {0};

    PUSH(arena, texts, prose_in(prose, "en"));
    EACH_MEMBER(language, text, prose)
        strings_add(arena, &texts, json_string_value(text));
    return one_line(arena, strings_join(arena, texts, " "));
}

bool prose_parse_reason(struct arena *arena, const json_t *given, const char **reason,
                        struct error *err)
{
    if (!json_is_string(given) || json_string_length(given) > MAX_REASON)
        return FAIL(err, ERROR_INVALID, "a reason must be text of at most %d bytes", MAX_REASON);
    *reason = one_line(arena, json_string_value(given));
    return true;
}
