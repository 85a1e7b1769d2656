#include "pkg/gfx.h"

enum { MAX_TARGETS = 128 };

static bool is_processor(const char *name)
{
    const char *number = text_after(name, "gfx");

    if (!number || *number < '1' || *number > '9' || strlen(number) > strlen("10-3-generic"))
        return false;
    if (text_ends(number, "-generic"))
        return strspn(number, DIGITS "-") == strlen(number) - strlen("generic");
    /* A major, a minor and a hexadecimal step. */
    return strlen(number) == (*number == '1' ? 4 : 3) && text_has_only(number, DIGITS "abcdef");
}

const char *gfx_spell(struct arena *arena, const char *word)
{
    struct strings parts = text_fields(arena, word, ':');

    if (parts.count > 3 || !is_processor(parts.items[0]))
        return NULL;

    struct strings settings = {parts.items + 1, parts.count - 1};
    EACH(setting, settings) {
        /* A query string turns the plus into a space, which then ends the word. */
        if (text_is_one_of(*setting, "sramecc xnack"))
            *setting = text_format(arena, "%s+", *setting);
        if (!text_is_one_of(*setting, "sramecc+ sramecc- xnack+ xnack-"))
            return NULL;
    }
    strings_sort(settings);
    return strings_join(arena, parts, ":");
}

static int compare_targets(const void *left, const void *right)
{
    const char *one = *(const char *const *)left, *other = *(const char *const *)right;
    int order = COMPARE(one[3] == '1', other[3] == '1'); /* gfx9 before gfx10 */

    return order ? order : strcmp(one, other);
}

bool gfx_parse(struct arena *arena, const char *text, struct strings *targets)
{
    struct strings words =
        text_split(arena, text_replace(arena, text, " :", ":"), ",;" WHITE_SPACE);

    if (words.count > MAX_TARGETS)
        return false;
    EACH_STRING(word, words) {
        const char *target = gfx_spell(arena, word);
        if (!target)
            return false;
        strings_add(arena, targets, target);
    }
    SORT(*targets, compare_targets);
    return true;
}

const char *gfx_processor(struct arena *arena, const char *target)
{
    return text_slice(arena, target, strcspn(target, ":"));
}

struct strings gfx_with_extras(struct arena *arena, struct strings requires_dist)
{
    struct strings processors = {0};

    EACH_STRING(line, requires_dist) {
        const char *marker = strchr(line, ';');
        for (const char *at = marker; at && (at = strstr(at, GFX_EXTRA "gfx")); at++) {
            const char *start = at + strlen(GFX_EXTRA);
            char name[sizeof "gfx1100"] = "";
            size_t size = strcspn(start, "'\"");
            if (size < sizeof name)
                memcpy(name, start, size);
            if (is_processor(name) && processors.count < MAX_TARGETS
                && !strings_contain(processors, name))
                PUSH(arena, processors, text_copy(arena, name));
        }
    }
    SORT(processors, compare_targets);
    return processors;
}

const char *gfx_add_extras(struct arena *arena, const char *extras, struct strings requires_dist,
                           struct strings gpus)
{
    if (!gpus.count)
        return extras;

    struct strings offered = gfx_with_extras(arena, requires_dist);
    if (!offered.count)
        return extras;

    struct strings all = text_split(arena, extras, ",");
    EACH_STRING(gpu, gpus)
        if (strings_contain(offered, gfx_processor(arena, gpu)))
            strings_add(arena, &all, text_format(arena, GFX_EXTRA "%s", gfx_processor(arena, gpu)));
    return strings_join(arena, all, ",");
}
