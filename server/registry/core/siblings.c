#include "registry/core/siblings.h"

static const char *release_key(struct arena *arena, const struct filename *name)
{
    struct version release = version_public(&name->version);

    return text_format(arena, "%s %s %s", version_key(arena, &release),
                       strings_join(arena, name->python, "."), strings_join(arena, name->abi, "."));
}

static bool read_platforms(struct txn *txn, const char *project, struct siblings *siblings)
{
    EACH_MAKER(maker) {
        struct strings tags;
        if (!build_rows_platforms(txn, project, maker, &tags))
            return false;
        siblings->reach[maker] = platform_tags_reach(tags);
        siblings->has_gpu_builds |= siblings->reach[maker] != 0;
    }
    siblings->has_platforms = true;
    return true;
}

bool siblings_read(struct txn *txn, const char *project, bool releases, struct siblings *siblings)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn brief = *txn;
    struct builds for_cpu;

    brief.arena = &scratch;
    if (!siblings->has_platforms && !read_platforms(&brief, project, siblings))
        return false;
    if (!releases || siblings->has_releases || !siblings->has_gpu_builds)
        return true;
    if (!build_rows_for_cpu(&brief, project, &for_cpu))
        return false;
    siblings->has_releases = true;
    siblings->cpu_reach.arena = txn->arena;
    EACH(build, for_cpu)
        if (!build->package.name.variant)
            *(uint64_t *)map_at(&siblings->cpu_reach, release_key(&scratch, &build->package.name),
                                sizeof(uint64_t)) |=
                platform_tags_reach(build->package.name.platform);
    return true;
}

struct company siblings_of(const struct siblings *siblings, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &package->name;

    if (!siblings->has_gpu_builds)
        return (struct company){0};
    if (facts_say(package->facts, "accelerator", "none")) {
        uint64_t reach = platform_tags_reach(name->platform);
        struct company company = {0};
        EACH_MAKER(maker)
            if (reach & siblings->reach[maker])
                company.makers |= 1U << maker;
        return company;
    }

    const uint64_t *for_cpu = siblings->cpu_reach.entries
                                  ? map_find(&siblings->cpu_reach, release_key(&scratch, name))
                                  : NULL;
    return (struct company){.has_cpu = for_cpu && *for_cpu & platform_tags_reach(name->platform)};
}
