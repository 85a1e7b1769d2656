#include "catalog/sight.h"

#include <stdlib.h>
#include <string.h>

#include "pkg/name.h"

static int compare_with_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

static bool is_among(struct strings projects, const char *project)
{
    return project && SEARCH(projects, project, compare_with_name);
}

bool sight_hides(const struct sight *sight, const char *project)
{
    return is_among(sight->hidden, project);
}

bool sight_hides_upstream(const struct sight *sight, const char *project)
{
    return sight->hides_private || (sight->reach && !name_glob_matches(sight->reach, project));
}

bool sight_claims(const struct sight *sight, const char *project)
{
    return is_among(sight->claimed, project);
}

bool sight_sees(const struct sight *sight, enum keeping keeping, const char *project,
                const char *stage)
{
    return !(sight->hides_from && keeping >= sight->hides_from) && !sight_hides(sight, project)
           && (!stage || text_equal(stage, sight->stage))
           && (keeping == KEEPING_HOSTED || !sight_claims(sight, project));
}

/* FNV-1a. It starts from a stamp, which is random and never shown. */
static int64_t mix(int64_t stamp, const char *text)
{
    uint64_t hash = (uint64_t)stamp;

    for (size_t i = 0; i <= strlen(text); i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
    return (int64_t)hash;
}

int64_t sight_stamp(const struct sight *sight, const char *project, int64_t stamp)
{
    if (*project ? is_among(sight->staged, project) : sight->staged.count > 0)
        stamp = mix(mix(stamp, sight->stage), "");
    if (*project)
        return sight_hides(sight, project) ? 0 : stamp;
    EACH_STRING(name, sight->hidden)
        stamp = mix(stamp, name);
    return sight->reach ? mix(mix(stamp, ""), sight->reach) : stamp;
}
