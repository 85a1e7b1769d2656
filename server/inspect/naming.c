#include "inspect/naming.h"

#include "pkg/metadata.h"
#include "pkg/name_facts.h"

bool naming_may_serve_as(struct arena *arena, const struct filename *given,
                         const struct filename *served)
{
    struct version public = version_public(&given->version),
                   served_public = version_public(&served->version);
    const char *local = given->version.local, *kept = served->version.local;
    const char *rest = local && kept ? text_after(local, kept) : ".";

    return local && rest && *rest == '.' && version_compare(&public, &served_public) == 0
           && text_equal(served->text, filename_with_version(
                                           arena, given, version_text(arena, &served->version)));
}

bool naming_apply_metadata(struct arena *arena, const char *metadata_text, struct package *package,
                           const char **dropped_local, struct error *err)
{
    const struct filename *name = &package->name;
    struct metadata metadata;
    struct filename served;

    *dropped_local = NULL;
    if (!metadata_parse(arena, metadata_text, &metadata, &package->warnings, err))
        return false;
    package->requires_python = metadata.requires_python;
    package->requires_dist = metadata.requires_dist;
    if (!text_equal(name->project, metadata.project))
        return FAIL(err, ERROR_INVALID,
                    "the file name says project %s, but its metadata says %s; give the file the "
                    "name that it was built with",
                    name->project, metadata.project);
    if (version_compare(&name->version, &metadata.version) == 0)
        return true;
    if (!filename_parse_variant(
            arena, filename_with_version(arena, name, version_text(arena, &metadata.version)),
            &served, err)
        || !naming_may_serve_as(arena, name, &served))
        return FAIL(err, ERROR_INVALID,
                    "the file name says version %s, but its metadata says %s; give the file the "
                    "name that it was built with",
                    version_text(arena, &name->version), version_text(arena, &metadata.version));
    *dropped_local = name->version.local;
    PUSH(arena, package->warnings, SAY(arena, "warning.local", *dropped_local, served.text));
    package->name = served;
    return true;
}

void naming_offer_facts(struct arena *arena, struct package *package, const char *dropped_local)
{
    const char *local = dropped_local ? dropped_local : package->name.version.local;
    const char *rest =
        local ? name_facts_of_local(arena, local, &package->facts, &package->warnings) : "";

    if (dropped_local && package->name.version.local)
        rest = name_facts_of_local(arena, dropped_local + strlen(package->name.version.local),
                                   &(struct facts){0}, NULL);
    /* Without it, two files that differed only there could not be told apart. */
    if (dropped_local && *rest)
        facts_set(arena, &package->facts,
                  (struct fact){LABEL_PREFIX "local", rest, SAY(arena, "source.local", local)});
    name_facts_of_project(arena, package->name.project, &package->facts, &package->warnings);
}
