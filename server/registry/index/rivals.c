#include "registry/index/rivals.h"

#include "pkg/platform.h"
#include "pkg/python.h"

/* All builds of one version, whatever their local part. */
struct release {
    struct arena arena;
    const char *name; /* its project and version */
    struct builds builds;
    uint64_t *reaches;  /* of each build's platform tags */
    struct map pythons; /* by Python and ABI tags: for each build, does a Python install both? */
};

static void forget_release(void *release)
{
    arena_release(&((struct release *)release)->arena);
}

static bool read_release(struct snapshot *snapshot, struct arena *scratch,
                         const struct filename *name)
{
    struct version version = version_public(&name->version);
    const char *wanted =
        text_format(scratch, "%s %s", name->project, version_key(scratch, &version));
    struct txn txn = *snapshot->txn;

    if (!snapshot->release) {
        snapshot->release = ARENA_NEW(snapshot->arena, struct release);
        arena_defer(snapshot->arena, forget_release, snapshot->release);
    }

    struct release *release = snapshot->release;
    if (text_equal(release->name, wanted))
        return true;
    forget_release(release);
    *release = (struct release){.pythons.arena = txn.arena = &release->arena};
    if (!build_rows_of_project(&txn, name->project, &version, &release->builds))
        return false;
    release->name = text_copy(txn.arena, wanted);
    release->reaches = arena_alloc(txn.arena, release->builds.count * sizeof(uint64_t));
    for (size_t i = 0; i < release->builds.count; i++)
        release->reaches[i] = platform_tags_reach(release->builds.items[i].package.name.platform);
    return true;
}

static bool shares_python(const struct filename *one, const struct filename *other, int8_t *known)
{
    if (!*known)
        *known = python_tags_overlap(one->python, one->abi, other->python, other->abi) ? 1 : -1;
    return *known > 0;
}

/* "==1.0" matches 1.0+local too. */
bool rivals_find(struct snapshot *snapshot, struct arena *scratch, const struct build *build,
                 struct builds *rivals)
{
    const struct filename *one = &build->package.name;
    const char *version = version_key(scratch, &one->version),
               *identity = filename_identity(scratch, one);
    uint64_t reach = platform_tags_reach(one->platform);

    *rivals = (struct builds){0};
    if (one->variant || (build->stage && !text_equal(build->stage, txn_sight(snapshot->txn).stage)))
        return true;
    if (!read_release(snapshot, scratch, one))
        return false;

    struct release *release = snapshot->release;
    int8_t *pythons = map_at(&release->pythons,
                             text_format(scratch, "%s %s", strings_join(scratch, one->python, "."),
                                         strings_join(scratch, one->abi, ".")),
                             release->builds.count);
    for (size_t i = 0; i < release->builds.count && rivals->count <= RIVALS_MAX; i++) {
        const struct build *rival = &release->builds.items[i];
        const struct filename *other = &rival->package.name;
        if (other->variant || (one->version.local && strcmp(rival->version_key, version) != 0))
            continue;
        if (one->kind != FILE_WHEEL
            || (other->kind != FILE_WHEEL ? strcmp(rival->version_key, version) > 0
                                          : reach & release->reaches[i]
                                                && (shares_python(one, other, &pythons[i])
                                                    || text_equal(rival->identity, identity))))
            PUSH(scratch, *rivals, *rival);
    }
    rivals->count = rivals->count <= RIVALS_MAX ? rivals->count : 0;
    return true;
}
