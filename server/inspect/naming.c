#include "inspect/naming.h"

#include "pkg/metadata.h"
#include "pkg/name_facts.h"

const char *naming_without_local(struct arena *arena, const struct filename *name)
{
    struct version public = version_public(&name->version);

    return filename_with_version(arena, name, version_text(arena, &public));
}

static bool drop_local(struct arena *arena, struct package *package, struct error *err)
{
    const char *served = naming_without_local(arena, &package->name);

    PUSH(arena, package->warnings,
         SAY(arena, "warning.local", package->name.version.local, served));
    return filename_parse(arena, served, &package->name, err);
}

bool naming_apply_metadata(struct arena *arena, const char *metadata_text, struct package *package,
                           const char **dropped_local, struct error *err)
{
    const struct filename *name = &package->name;
    struct version public = version_public(&name->version);
    struct metadata metadata;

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
    if (version_compare(&public, &metadata.version) != 0)
        return FAIL(err, ERROR_INVALID,
                    "the file name says version %s, but its metadata says %s; give the file the "
                    "name that it was built with",
                    version_text(arena, &name->version), version_text(arena, &metadata.version));
    *dropped_local = name->version.local;
    return drop_local(arena, package, err);
}

void naming_offer_facts(struct arena *arena, struct package *package, const char *dropped_local)
{
    const char *local = dropped_local ? dropped_local : package->name.version.local;
    const char *rest =
        local ? name_facts_of_local(arena, local, &package->facts, &package->warnings) : "";

    /* Without it, two files that differed only there could not be told apart. */
    if (dropped_local && *rest)
        facts_set(arena, &package->facts,
                  (struct fact){LABEL_PREFIX "local", rest, SAY(arena, "source.local", local)});
    name_facts_of_project(arena, package->name.project, &package->facts, &package->warnings);
}
