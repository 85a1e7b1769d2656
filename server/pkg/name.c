#include "pkg/name.h"

#include <fnmatch.h>

#include "base/message.h"

#define SEPARATORS "._-"

static const char *normalize(struct arena *arena, const char *text, const char *alphabet)
{
    size_t size = strlen(text);

    if (!text_has_only(text, alphabet) || size > NAME_MAX_SIZE || strchr(SEPARATORS, text[0])
        || strchr(SEPARATORS, text[size - 1]))
        return NULL;

    char *name = text_lower(arena, text), *end = name;
    for (const char *at = name; *at; at++)
        if (!strchr(SEPARATORS, *at))
            *end++ = *at;
        else if (end[-1] != '-')
            *end++ = '-';
    *end = '\0';
    return name;
}

const char *name_normalize(struct arena *arena, const char *text)
{
    return normalize(arena, text, ALPHANUMERIC SEPARATORS);
}

bool name_parse(struct arena *arena, const char *text, const char **name, struct error *err)
{
    *name = name_normalize(arena, text);
    return *name
           || FAIL_SAYING(err, ERROR_INVALID, "refusal.project-name", PRINTED("%.200s", text));
}

bool name_glob_parse(struct arena *arena, const char *text, const char **glob, struct error *err)
{
    enum { MAX_PATTERNS = 64 };
    struct strings patterns = text_split(arena, text, ", ");

    EACH(pattern, patterns)
        *pattern = normalize(arena, *pattern, ALPHANUMERIC SEPARATORS "*?");
    if (!patterns.count || patterns.count > MAX_PATTERNS || strings_contain(patterns, NULL))
        return FAIL(
            err, ERROR_INVALID,
            "'%.200s' is not a project glob: give up to %d names with commas between; * and ? "
            "are wildcards",
            text, MAX_PATTERNS);
    *glob = strings_join(arena, patterns, ",");
    return true;
}

bool name_glob_matches(const char *glob, const char *name)
{
    char pattern[NAME_MAX_SIZE + 1];

    for (size_t size; *glob; glob += size + (glob[size] == ',')) {
        size = (size_t)(strchrnul(glob, ',') - glob);
        /* Most patterns fail at their plain beginning, which is far quicker to compare. */
        if ((*glob == *name || *glob == '*' || *glob == '?') && size < sizeof pattern
            && strncmp(glob, name, strcspn(glob, ",*?")) == 0) {
            *(char *)mempcpy(pattern, glob, size) = '\0';
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
    }
    return false;
}

bool name_glob_matches_any(const char *glob, struct strings names)
{
    EACH_STRING(name, names)
        if (name_glob_matches(glob, name))
            return true;
    return false;
}
