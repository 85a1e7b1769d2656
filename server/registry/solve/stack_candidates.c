#include "registry/solve/stack_candidates.h"

#include "registry/core/owner.h"
#include "registry/index/view.h"
#include "registry/search/ranking.h"

enum { MAX_BUILDS = 8000 };

static int newest_first(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    int order = strcmp(other->release, one->release);

    return order ? order : COMPARE(one->place, other->place);
}

static void add(struct solver *solver, const struct build *build, bool is_yanked,
                struct candidates *candidates)
{
    const struct package *package = &build->package;
    const char *label = facts_get(package->facts, TORCH_LABEL);
    struct version release = version_public(&package->name.version);
    struct candidate candidate = {build,
                                  version_key(solver->arena, &release),
                                  candidates->count,
                                  .is_extension = torch_is_extension(package),
                                  .is_yanked = is_yanked,
                                  .is_withheld = solver->as_pip
                                                 && (is_yanked || version_is_prerelease(&release))};

    if (!label || !candidate.is_extension || !torch_parse(solver->arena, label, &candidate.label))
        candidate.label = (struct torch){0};
    PUSH(solver->arena, *candidates, candidate);
}

static void weigh(const struct solver *solver, struct candidates *candidates)
{
    const char *newest_read = "";
    bool uses_gpu = false;

    EACH(candidate, *candidates) {
        struct facts facts = candidate->build->package.facts;
        candidate->leaves_gpu_idle =
            solver->machine.names_gpu && facts_say(facts, "accelerator", "none");
        uses_gpu |= facts_accelerators(facts) && !candidate->leaves_gpu_idle;
        if (build_is_inspected(candidate->build) && strcmp(candidate->release, newest_read) > 0)
            newest_read = candidate->release;
    }
    EACH(candidate, *candidates) {
        if (build_is_inspected(candidate->build))
            continue;
        /* The table knows the official torches, and another is a large download for a guess. */
        candidate->deserves_a_look =
            strcmp(candidate->release, newest_read) > 0
            && !text_equal(candidate->build->package.name.project, TORCH_PROJECT);
        candidate->leaves_gpu_idle |= solver->machine.names_gpu && !uses_gpu;
    }
}

/* The stable wheels, in the order of a match. */
static bool read_ranked(struct solver *solver, const char *project, bool is_asked,
                        struct candidates *candidates)
{
    struct judge_context *ctx = solver->ctx;
    size_t room = MAX_BUILDS - solver->builds + 1;
    struct ranking_query query = {&solver->machine, project,
                                  .most =
                                      solver->depth && solver->depth < room ? solver->depth : room,
                                  .without_family = !is_asked, .only_fitting = true};
    struct presence presence;
    struct ranking ranking;
    struct project row;
    bool is_cached;

    if (!ranking_presence(ctx, project, is_asked, &presence))
        return false;
    if (!(is_asked || solver->follows_all ? presence.has_wheels : presence.has_gpu_builds))
        return true;
    if (!ranking_find(ctx, &query, &ranking))
        return false;
    solver->is_cut |= solver->depth && ranking.fitting.count == solver->depth;
    solver->builds += ranking.fitting.count;
    if (solver->builds > MAX_BUILDS)
        return FAIL_SAYING(ctx->op->err, ERROR_INVALID, "refusal.wide-stack");
    EACH(build, ranking.fitting)
        add(solver, build, false, candidates);
    candidates->is_hosted = true;
    if (candidates->count)
        return true;
    if (!project_rows_find(ctx->txn, project, &row)
        || !owner_is_asked(ctx->txn, project, &is_cached))
        return false;
    candidates->is_hosted = !row.fallback || !is_cached || !offer_serves(offer_of_project(&row));
    return true;
}

/* What pip would see. A version has an sdist only for want of a wheel, and in a plain project one
 * file stands for it. Other projects keep their twins, among which the torch decides. */
static bool read_listed(struct solver *solver, const char *project, struct candidates *candidates)
{
    struct judge_context *ctx = solver->ctx;
    struct map versions = {.arena = solver->arena};
    struct entries listed;
    struct builds builds;

    if (!build_rows_of_project(ctx->txn, project, NULL, &builds))
        return false;
    candidates->is_hosted = candidates->is_plain = true;
    EACH(build, builds)
        if (stack_is_chosen_for(&build->package) && stack_matters(&solver->machine))
            candidates->is_plain = false;
    if (!(candidates->is_plain ? view_list : judge_context_judge_all)(
            ctx, solver->arena, &solver->machine, builds, &listed))
        return false;
    /* Stable wheels, stable sdists, and then the same of what is yanked. */
    for (int pass = 0; pass < 4; pass++) {
        for (size_t i = listed.count; i--;) {
            const struct entry *entry = &listed.items[i];
            bool is_sdist = entry->build->package.name.kind != FILE_WHEEL,
                 is_yanked = !offer_recommends(entry->offer.status);
            if (!view_admits(entry) || pass != 2 * is_yanked + is_sdist)
                continue;
            bool *has_file = map_at(&versions, entry->build->version_key, sizeof *has_file);
            if (!*has_file || (!candidates->is_plain && !is_sdist))
                add(solver, entry->build, is_yanked, candidates);
            *has_file = true;
        }
    }
    return true;
}

bool candidates_get(struct solver *solver, const char *project, bool is_asked,
                    struct candidates **candidates)
{
    AUTO_ARENA struct arena scratch = {0};

    is_asked &= !solver->as_pip;
    const char *key =
        text_format(&scratch, "%d%d%s", is_asked, is_asked || solver->follows_all, project);
    if ((*candidates = map_find(&solver->candidates, key)))
        return true;

    struct candidates *found = *candidates = map_add(&solver->candidates, key, sizeof *found);
    if (!solver->as_pip && !read_ranked(solver, project, is_asked, found))
        return false;
    if (solver->as_pip && map_find(solver->as_pip, project) && !read_listed(solver, project, found))
        return false;
    SORT(*found, newest_first);
    if (!found->is_plain)
        weigh(solver, found);
    return true;
}

bool candidates_invite(struct solver *solver, const struct dependency *dependency)
{
    bool is_pin = strstr(dependency->specifier, "==") && !strchr(dependency->specifier, '*');
    bool admits_final = false;
    struct candidates *candidates;

    if (!solver->as_pip)
        return true;
    if (!candidates_get(solver, dependency->project, false, &candidates))
        return false;
    EACH(candidate, *candidates) {
        const struct version *version = &candidate->build->package.name.version;
        if (!admits_final && !candidate->is_yanked && !version_is_prerelease(version))
            admits_final = specifier_admits(&dependency->versions, version);
    }

    bool takes_early = !admits_final || specifier_names_prerelease(&dependency->versions);
    EACH(candidate, *candidates) {
        if (candidate->is_withheld && (candidate->is_yanked ? is_pin : takes_early)
            && specifier_admits(&dependency->versions, &candidate->build->package.name.version)) {
            candidate->is_withheld = false;
            solver->has_invited = true;
        }
    }
    return true;
}
