#include "compat/cuda_wheels.h"

#include "compat/cuda_rules.h"
#include "pkg/name.h"

bool cuda_wheels_matter(const struct selectors *machine)
{
    return selectors_get(machine, "toolkit") || selectors_get(machine, "cudnn");
}

static bool is_asked(struct facts facts, const char *key, const char *extras)
{
    AUTO_ARENA struct arena scratch = {0};

    EACH_PIECE(extra, &scratch, extras, ", ") {
        const char *name = name_normalize(&scratch, extra);
        if (name && facts_list_has(facts, key, name))
            return true;
    }
    return false;
}

static int cuda_major(const struct package *package)
{
    return dotted_parse(facts_get(package->facts, CUDA_KEY)).part[0];
}

bool cuda_wheels_are_brought(const struct package *bringer, const char *extras,
                             const struct package *user)
{
    return (bringer == user || (cuda_major(user) && cuda_major(bringer) == cuda_major(user)))
           && is_asked(bringer->facts, "extras.cuda", extras);
}

struct package cuda_wheels_apply(struct arena *arena, const struct package *package,
                                 const char *extras, bool has_cuda, bool are_all)
{
    struct package applied = *package;
    struct facts *facts = &applied.facts;

    *facts = (struct facts){0};
    PUSH_ALL(arena, *facts, package->facts);
    if (has_cuda) {
        facts_set(arena, facts, (struct fact){"toolkit.need", "none", ""});
    } else if (are_all && facts_get(*facts, "extras.cuda")) {
        /* That it has the extra shows the need which its binaries do not. */
        if (facts_say(*facts, "toolkit.need", "unknown"))
            facts_set(arena, facts, (struct fact){"toolkit.need", "release", ""});
        facts_remove(facts, "extras.cuda");
    }
    if (is_asked(*facts, "extras.cudnn", extras)) {
        struct strings brings = facts_list(arena, *facts, "brings");
        strings_add(arena, &brings, "cudnn");
        facts_set(arena, facts, (struct fact){"brings", strings_join(arena, brings, ","), ""});
    } else if (are_all) {
        facts_remove(facts, "extras.cudnn");
    }
    return applied;
}

bool cuda_wheels_are_toolkit(const char *project)
{
    return name_glob_matches("cuda-toolkit,nvidia-cuda-runtime*,nvidia-cublas*", project);
}

bool cuda_wheels_outrun_driver(const struct package *package, const struct selectors *machine)
{
    struct dotted cuda = dotted_parse(facts_get(package->facts, CUDA_KEY)),
                  level = selectors_version(machine, "driver_cuda");
    const char *needed;

    if (!text_starts(package->name.project, "nvidia-cuda-nvrtc"))
        return false;
    if (level.count)
        return cuda_runs_with_driver_level(cuda, level, true) == ANSWER_NO;
    return cuda_runs_with_driver(cuda, platform_tags_system(package->name.platform),
                                 selectors_version(machine, "driver"), true, &needed)
           == ANSWER_NO;
}
