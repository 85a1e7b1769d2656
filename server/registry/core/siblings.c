#include "registry/core/siblings.h"

static const char *release_key(struct arena *arena, const struct filename *name)
{
    struct version release = version_public(&name->version);

    return text_format(arena, "%s %s %s", version_key(arena, &release),
                       strings_join(arena, name->python, "."), strings_join(arena, name->abi, "."));
}

static bool read_platforms(struct txn *txn, const char *project, struct sibling_index *index)
{
    EACH_MAKER(maker) {
        struct strings tags;
        if (!build_rows_platforms(txn, project, maker, &tags))
            return false;
        index->reach[maker] = platform_tags_reach(tags);
        index->has_gpu_builds |= index->reach[maker] != 0;
    }
    index->has_platforms = true;
    return true;
}

bool siblings_read(struct txn *txn, const char *project, bool releases, struct sibling_index *index)
{
    AUTO_ARENA struct arena scratch = {0};
    struct txn brief = *txn;
    struct builds for_cpu;

    brief.arena = &scratch;
    if (!index->has_platforms && !read_platforms(&brief, project, index))
        return false;
    if (!releases || index->has_releases || !index->has_gpu_builds)
        return true;
    if (!build_rows_for_cpu(&brief, project, &for_cpu))
        return false;
    index->has_releases = true;
    index->cpu_reach.arena = txn->arena;
    EACH(build, for_cpu)
        if (!build->package.name.variant)
            *(uint64_t *)map_at(&index->cpu_reach, release_key(&scratch, &build->package.name),
                                sizeof(uint64_t)) |=
                platform_tags_reach(build->package.name.platform);
    return true;
}

/* An unannounced one's fate must not depend on which other releases somebody has had read. */
bool siblings_ask_for_makers(const struct package *package)
{
    return (facts_say(package->facts, "accelerator", "none")
            || facts_get(package->facts, "xpu.optional"))
           && !facts_get(package->facts, "unannounced");
}

struct siblings siblings_of(const struct sibling_index *index, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &package->name;

    if (!index->has_gpu_builds)
        return (struct siblings){0};

    bool is_cpu = facts_say(package->facts, "accelerator", "none");
    struct siblings siblings = {0};
    if (siblings_ask_for_makers(package)) {
        uint64_t reach = platform_tags_reach(name->platform);
        EACH_MAKER(maker)
            if (reach & index->reach[maker])
                siblings.makers |= 1U << maker;
    }
    if (is_cpu)
        return siblings;

    const uint64_t *for_cpu =
        index->cpu_reach.entries ? map_find(&index->cpu_reach, release_key(&scratch, name)) : NULL;
    siblings.has_cpu = for_cpu && *for_cpu & platform_tags_reach(name->platform);
    return siblings;
}
