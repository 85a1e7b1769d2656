#include "compat/family.h"

#include "compat/reference.h"
#include "pkg/name.h"

struct strings family_of_project(struct arena *arena, const char *project)
{
    EACH_ROW(row, REFERENCE_FAMILIES)
        if (name_glob_matches(pairs_get(*row, "projects"), project))
            return text_split(arena, pairs_get(*row, "projects"), ",");
    return text_split(arena, project, ",");
}

struct strings family_of_module(struct arena *arena, const char *module)
{
    const char *namesake = name_normalize(arena, module);

    EACH_ROW(row, REFERENCE_FAMILIES)
        if (text_equal(pairs_get(*row, "module"), module))
            return text_split(arena, pairs_get(*row, "projects"), ",");
    return namesake ? family_of_project(arena, namesake) : (struct strings){0};
}
