#include "catalog/visibility.h"

#include "pkg/name.h"

static int compare_with_name(const void *name, const void *item)
{
    return strcmp(name, *(const char *const *)item);
}

static bool is_among(struct strings projects, const char *project)
{
    return project && SEARCH(projects, project, compare_with_name);
}

bool visibility_hides(const struct visibility *visibility, const char *project)
{
    return is_among(visibility->hidden, project);
}

bool visibility_hides_upstream(const struct visibility *visibility, const char *project)
{
    return visibility->hides_private
           || (visibility->reach && !name_glob_matches(visibility->reach, project));
}

bool visibility_claims(const struct visibility *visibility, const char *project)
{
    return is_among(visibility->claimed, project);
}

bool visibility_sees(const struct visibility *visibility, enum storage_state storage,
                     const char *project, const char *stage)
{
    return !(visibility->hides_from && storage >= visibility->hides_from)
           && !visibility_hides(visibility, project)
           && (!stage || text_equal(stage, visibility->stage))
           && (storage == STORAGE_HOSTED || !visibility_claims(visibility, project));
}

/* FNV-1a. It starts from a stamp, which is random and never shown. */
static int64_t mix(int64_t stamp, const char *text)
{
    uint64_t hash = (uint64_t)stamp;

    for (size_t i = 0; i <= strlen(text); i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
    return (int64_t)hash;
}

int64_t visibility_stamp(const struct visibility *visibility, const char *project, int64_t stamp)
{
    if (*project ? is_among(visibility->staged, project) : visibility->staged.count > 0)
        stamp = mix(mix(stamp, visibility->stage), "");
    if (*project)
        return visibility_hides(visibility, project) ? 0 : stamp;
    EACH_STRING(name, visibility->hidden)
        stamp = mix(stamp, name);
    return visibility->reach ? mix(mix(stamp, ""), visibility->reach) : stamp;
}
