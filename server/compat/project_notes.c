#include "compat/project_notes.h"

#include "compat/reference.h"
#include "pkg/name.h"
#include "pkg/specifier.h"

bool project_row_takes(struct pairs row, const struct filename *name)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *versions = pairs_get(row, "versions");
    struct specifier specifier;

    return name_glob_matches(pairs_get(row, "projects"), name->project)
           && (!versions
               || (name->version.release.count && specifier_parse(&scratch, versions, &specifier)
                   && specifier_admits(&specifier, &name->version)));
}

struct project_notes project_notes_of(const struct filename *name)
{
    const struct reference *table = reference_table(REFERENCE_PROJECTS);

    for (size_t number = table->count; number; number--) {
        struct pairs row = table->items[number - 1];
        if (!project_row_takes(row, name))
            continue;

        return (struct project_notes){(int)number,
                                      text_equal(pairs_get(row, "supports_torch"), "yes"),
                                      text_equal(pairs_get(row, "torch_channel"), "same"),
                                      dotted_parse(pairs_get(row, "least_cc")),
                                      pairs_get(row, "without_gpu"),
                                      text_equal(pairs_get(row, "optional_cudnn"), "yes"),
                                      text_equal(pairs_get(row, "torch_channel"), "major")};
    }
    return (struct project_notes){0};
}

struct dotted project_least_cc(const char *project, const char *required)
{
    AUTO_ARENA struct arena scratch = {0};
    struct dotted least = {0};
    struct specifier wanted, versions;

    EACH_ROW(row, REFERENCE_PROJECTS) {
        const char *text = pairs_get(*row, "versions");
        if (name_glob_matches(pairs_get(*row, "projects"), project)
            && specifier_parse(&scratch, required, &wanted)
            && specifier_parse(&scratch, text ? text : "", &versions)
            && specifiers_meet(&wanted, &versions))
            least = dotted_parse(pairs_get(*row, "least_cc"));
    }
    return least;
}

struct strings project_family(struct arena *arena, const char *project)
{
    EACH_ROW(row, REFERENCE_FAMILIES)
        if (name_glob_matches(pairs_get(*row, "projects"), project))
            return text_split(arena, pairs_get(*row, "projects"), ",");
    return text_split(arena, project, ",");
}

struct strings project_family_of_module(struct arena *arena, const char *module)
{
    const char *namesake = name_normalize(arena, module);

    EACH_ROW(row, REFERENCE_FAMILIES)
        if (text_equal(pairs_get(*row, "module"), module))
            return text_split(arena, pairs_get(*row, "projects"), ",");
    return namesake ? project_family(arena, namesake) : (struct strings){0};
}
