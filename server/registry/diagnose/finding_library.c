#include "registry/diagnose/finding.h"

#include "compat/reference.h"
#include "inspect/library.h"
#include "registry/describe/supply.h"

static const char *loader_advice(const char *name)
{
    if (text_ends(name, ".dylib"))
        return SAID("cure.loader-macos");
    if (strcasestr(name, ".dll"))
        return SAID("cure.loader-windows");
    return SAID("cure.loader-linux");
}

/* "CUDA 9.0", "cuDNN 7" or, for a name that several releases share, "CUDA 10.1 or 10.2". */
static const char *release_of(struct arena *arena, const char *name, const struct library *library)
{
    EACH_ROW(row, REFERENCE_CUDA_LIBRARIES)
        if (text_equal(pairs_get(*row, "library"), name))
            return text_format(arena, "CUDA %s", pairs_get(*row, "cuda"));
    if (library->cudnn.count)
        return text_format(arena, "cuDNN %s", dotted_text(arena, library->cudnn));
    return library->cuda.count ? text_format(arena, "CUDA %s", dotted_text(arena, library->cuda))
                               : SAID("part.toolkit");
}

static bool holds_id(struct bundles bundles, int64_t id)
{
    EACH(bundle, bundles)
        if (bundle->id == id)
            return true;
    return false;
}

/* Those that the affected builds are linked to or, if none is known, the newest that have it. */
static struct bundles bundles_with(struct arena *arena, const struct inquiry *inquiry,
                                   struct builds affected, const char *name)
{
    struct bundles holders = supply_holders(arena, inquiry->ctx, name), found = {0};
    struct map newest = {.arena = arena};

    EACH(build, affected) {
        struct bundles linked =
            supply_for(arena, inquiry->ctx, &build->package, build->package.name.project).bundles;
        EACH(bundle, linked)
            if (holds_id(holders, bundle->id))
                return linked;
    }
    EACH(bundle, holders) {
        const struct bundle **best = map_at(&newest, bundle->name, sizeof(struct bundle *));
        if (inquiry_concerns(inquiry, bundle->projects)
            && (!*best || supply_supersedes(bundle, *best)))
            *best = bundle;
    }
    EACH(bundle, holders) {
        const struct bundle **best = map_at(&newest, bundle->name, sizeof(struct bundle *));
        if (*best && inquiry_concerns(inquiry, bundle->projects)
            && !supply_supersedes(*best, bundle))
            PUSH(arena, found, *bundle);
    }
    return found;
}

/* Other builds of the project that do without it. */
static bool offer_others(struct finding *finding, const struct package *package)
{
    struct build_criteria wanted = {.not_needing = finding->symptom->name,
                                    .having =
                                        facts_get(package->facts, CUDA_KEY) ? CUDA_KEY : NULL};
    struct inquiry narrowed =
        inquiry_about(&finding->inquiry, text_split(finding->arena, package->name.project, ","));

    return !selectors_add(finding->arena, &wanted.selectors, "platform",
                          platform_system_name(platform_tags_system(package->name.platform)),
                          ERROR_IGNORED)
           || inquiry_builds(&narrowed, &wanted, &finding->builds);
}

bool finding_explain_library(struct finding *finding)
{
    const char *name = finding->symptom->name, *cure;
    struct arena *arena = finding->arena;
    struct library library = library_named(arena, name, (struct dotted){0});
    struct builds affected = {0};
    struct inquiry anywhere = finding->inquiry;
    struct strings names = {0};

    anywhere.machine = (struct pairs){0};
    if (!judge_context_load_bundles(anywhere.ctx)
        || !inquiry_builds(&anywhere, &(struct build_criteria){.needing = name}, &affected))
        return false;
    finding->bundles = bundles_with(arena, &finding->inquiry, affected, name);
    EACH(bundle, finding->bundles)
        PUSH_FORMAT(arena, names, "%s %s", bundle->name, bundle->version);
    finding->cause = SAY(arena, "cause.library", name);
    if (names.count) {
        cure = SAY(arena, "cure.bundle", message_make(arena, "join.and", names));
    } else if (library_is_torchs(name)) {
        cure = SAID("cure.torch-library");
    } else if (library.accelerator == ACCELERATOR_ROCM) {
        cure = SAY(arena, "cure.rocm-library", inquiry_way(&finding->inquiry, "rocm"));
    } else if (library.group == LIBRARY_DRIVER) {
        cure = SAID("cure.driver-library");
    } else if (library.group == LIBRARY_CUDA) {
        const char *release = release_of(arena, name, &library);
        finding->cause = SAY(arena, "cause.cuda-library", name, release);
        cure = SAY(arena, "cure.cuda-library", release, inquiry_way(&finding->inquiry, "toolkit"));
    } else {
        cure = SAID("cure.library");
    }
    finding->cure = SAY(arena, "join.sentences", cure, loader_advice(name));
    return names.count || !affected.count || offer_others(finding, &affected.items[0].package);
}
