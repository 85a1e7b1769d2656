#include "registry/core/neighbours.h"

static const char *release_key(struct arena *arena, const struct filename *name)
{
    struct version release = version_public(&name->version);

    return text_format(arena, "%s %s %s", version_key(arena, &release),
                       strings_join(arena, name->python, "."), strings_join(arena, name->abi, "."));
}

static bool read_platforms(struct txn *txn, const char *project, struct neighbours *neighbours)
{
    struct strings cuda, rocm;

    if (!build_rows_platforms(txn, project, "cuda", &cuda)
        || !build_rows_platforms(txn, project, "rocm", &rocm))
        return false;
    neighbours->cuda_reach = platform_tags_reach(cuda);
    neighbours->rocm_reach = platform_tags_reach(rocm);
    neighbours->has_platforms = true;
    return true;
}

bool neighbours_read(struct txn *txn, const char *project, bool releases,
                     struct neighbours *neighbours)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn brief = *txn;
    struct builds for_cpu;

    brief.arena = &scratch;
    if (!neighbours->has_platforms && !read_platforms(&brief, project, neighbours))
        return false;
    if (!releases || neighbours->has_releases || !(neighbours->cuda_reach | neighbours->rocm_reach))
        return true;
    if (!build_rows_for_cpu(&brief, project, &for_cpu))
        return false;
    neighbours->has_releases = true;
    neighbours->cpu_reach.arena = txn->arena;
    EACH(build, for_cpu)
        if (!build->package.name.variant)
            *(uint64_t *)map_at(&neighbours->cpu_reach, release_key(&scratch, &build->package.name),
                                sizeof(uint64_t)) |=
                platform_tags_reach(build->package.name.platform);
    return true;
}

struct company neighbours_of(const struct neighbours *neighbours, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &package->name;

    if (!(neighbours->cuda_reach | neighbours->rocm_reach))
        return (struct company){0};
    if (facts_say(package->facts, "accelerator", "none")) {
        uint64_t reach = platform_tags_reach(name->platform);
        return (struct company){.has_cuda = reach & neighbours->cuda_reach,
                                .has_rocm = reach & neighbours->rocm_reach};
    }

    const uint64_t *for_cpu = neighbours->cpu_reach.entries
                                  ? map_find(&neighbours->cpu_reach, release_key(&scratch, name))
                                  : NULL;
    return (struct company){.has_cpu = for_cpu && *for_cpu & platform_tags_reach(name->platform)};
}
