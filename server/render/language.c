#include "render/language.h"

#include <strings.h>

#include "base/text.h"

const struct language languages[LANGUAGE_COUNT] = {{"en", "en", "English"},
                                                   {"zh", "zh-Hans", "中文"}};

const struct language *language_named(const char *tag)
{
    EACH_OF(language, languages)
        if (tag && strcspn(tag, "-_") == strlen(language->code)
            && strncasecmp(tag, language->code, strlen(language->code)) == 0)
            return language;
    return NULL;
}

const struct language *language_preferred(struct arena *arena, const char *header)
{
    struct strings ranges = text_split(arena, header ? header : "", ",");
    const struct language *best = languages;
    double best_quality = 0;

    EACH_STRING(range, ranges) {
        struct strings parts = text_split(arena, range, "; \t");
        const struct language *language = parts.count ? language_named(parts.items[0]) : NULL;
        const char *weight = parts.count > 1 ? text_after(parts.items[1], "q=") : NULL;
        double quality = weight ? strtod(weight, NULL) : 1;
        if (language && quality > best_quality) {
            best = language;
            best_quality = quality;
        }
    }
    return best;
}
