#include "registry/solve/stack_candidates.h"

#include "compat/fact_group.h"
#include "compat/project_notes.h"
#include "registry/core/owner.h"
#include "registry/index/release_rules.h"
#include "registry/index/source_release.h"
#include "registry/index/view.h"
#include "registry/search/ranking.h"

enum { MAX_BUILDS = 8000, STEPS_OF_AN_OUTLOOK = 100 };

static int newest_first(const void *left, const void *right)
{
    const struct candidate *one = left, *other = right;
    int order = strcmp(other->release, one->release);

    return order ? order : COMPARE(one->place, other->place);
}

static struct candidate *add(struct solver *solver, const struct build *build, bool is_yanked,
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

    if (!build->upstream)
        candidate.leaves_gpu_idle =
            solver->machine.names_gpu && facts_say(package->facts, "accelerator", "none");
    if (!label || !candidate.is_extension || !torch_parse(solver->arena, label, &candidate.label))
        candidate.label = (struct torch){0};
    PUSH(solver->arena, *candidates, candidate);
    return &candidates->items[candidates->count - 1];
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
    struct strings stand_ins;
    struct ranking ranking;
    struct project row;
    bool is_cached;

    unknowns_add_project(solver->unknowns, project);
    if (!ranking_stand_ins(ctx, &query, &stand_ins))
        return false;
    EACH_STRING(name, stand_ins)
        unknowns_add_project(solver->unknowns, name);
    query.takes_stand_ins = stand_ins.count;
    if (!ranking_find(ctx, &query, &ranking)) {
        if (ctx->op->err->kind != ERROR_NOT_FOUND)
            return false;
        *ctx->op->err = (struct error){0};
        return true;
    }
    solver->is_cut |= solver->depth && ranking.fitting.count == solver->depth;
    solver->builds += ranking.fitting.count;
    if (solver->builds > MAX_BUILDS)
        return FAIL_SAYING(ctx->op->err, ERROR_INVALID, "refusal.wide-stack");
    bool takes_usual = ranking_takes_usual_system(&solver->machine);
    for (size_t i = 0; i < ranking.fitting.count; i++) {
        const struct build *build = &ranking.fitting.items[i];
        struct candidate *candidate = add(solver, build, false, candidates);
        if (!build->upstream)
            continue;
        candidate->leaves_gpu_idle = i >= ranking.using_gpu;
        candidate->is_unusual =
            takes_usual
            && !release_rules_is_for_usual_system(&solver->machine, &build->package.name);
    }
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
    struct map versions = {.arena = solver->arena}, keys = versions;
    struct entries judged, listed = {0};
    struct builds builds;

    if (!build_rows_of_project(ctx->txn, project, NULL, &builds))
        return false;
    candidates->is_hosted = candidates->is_plain = true;
    EACH(build, builds)
        if (stack_is_chosen_for(&build->package) && stack_matters(&solver->machine))
            candidates->is_plain = false;
    if (!view_judge(ctx, solver->arena, &solver->machine, builds, &judged))
        return false;

    /* They are taken from the end. */
    struct entries best = view_choose(solver->arena, &solver->machine, judged);
    EACH(entry, best)
        map_at(&keys, entry->build->key, 0);
    EACH(entry, judged)
        if (!candidates->is_plain && !map_find(&keys, entry->build->key))
            PUSH(solver->arena, listed, *entry);
    PUSH_ALL(solver->arena, listed, best);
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
                add(solver, entry->build, is_yanked, candidates)->unread_twin = entry->unread_twin;
            *has_file = true;
        }
    }
    return true;
}

struct dependency candidates_constrain(const struct solver *solver, struct dependency wanted)
{
    EACH(line, solver->constraints) {
        if (!line->versions.count || !text_equal(line->requirement.project, wanted.project))
            continue;
        wanted.specifier = text_format(solver->arena, "%s%s%s", wanted.specifier,
                                       *wanted.specifier ? "," : "", line->requirement.specifier);
        wanted.versions = specifier_join(solver->arena, wanted.versions, line->versions);
    }
    return wanted;
}

/* What it requires counts too, since that may get no slot. */
static bool meets_constraints(const struct solver *solver, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};
    struct dependencies all = stack_dependencies(&scratch, package, "", &solver->machine, false);

    EACH(line, solver->constraints) {
        const char *project = line->requirement.project;
        if (text_equal(project, package->name.project)
            && !specifier_admits(&line->versions, &package->name.version))
            return false;
        EACH(dependency, all)
            if (text_equal(project, dependency->project)
                && !specifiers_meet(&line->versions, &dependency->versions))
                return false;
    }
    return true;
}

static void drop_constrained(struct solver *solver, struct candidates *candidates)
{
    size_t kept = 0;

    EACH(candidate, *candidates)
        if (meets_constraints(solver, &candidate->build->package))
            candidates->items[kept++] = *candidate;
    solver->steps += candidates->count;
    candidates->count = kept;
}

bool candidates_get(struct solver *solver, const char *project, bool is_asked,
                    struct candidates **candidates)
{
    AUTO_ARENA struct arena scratch = {0};

    is_asked &= !solver->as_pip;
    const char *key = text_format(&scratch, "%d%s", is_asked, project);
    if ((*candidates = map_find(&solver->candidates, key)))
        return true;

    struct candidates *found = *candidates = map_add(&solver->candidates, key, sizeof *found);
    if (!solver->as_pip && !read_ranked(solver, project, is_asked, found))
        return false;
    if (solver->as_pip && map_find(solver->as_pip, project) && !read_listed(solver, project, found))
        return false;
    if (solver->constraints.count)
        drop_constrained(solver, found);
    SORT(*found, newest_first);
    return true;
}

bool candidates_newest(struct solver *solver, const struct dependency *wanted,
                       const struct build **newest)
{
    struct arena *arena = solver->arena;
    struct selectors system = {0};
    struct ranking_query query = {&system, wanted->project,     wanted->specifier, 1,
                                  true,    .only_fitting = true};
    struct pairs given = {0};
    struct ranking ranking;

    EACH(selector, solver->machine.given) {
        int group = (int)selector_kind_of(selector->key)->group;
        if (group == GROUP_PYTHON || group == GROUP_PLATFORM)
            PUSH(arena, given, *selector);
    }
    if (!selectors_add_query(arena, &system, given, solver->ctx->op->err)
        || !ranking_find(solver->ctx, &query, &ranking))
        return false;
    *newest = ranking.fitting.count ? ranking.fitting.items : NULL;
    return true;
}

static bool is_taken_by(const struct dependency *wanted, const struct version *version)
{
    return specifier_admits(&wanted->versions, version)
           && (!version_is_prerelease(version) || specifier_names_prerelease(&wanted->versions));
}

/* A wheel of the family is what whoever asks for cupy wants, whatever its version. */
static bool find_source(struct solver *solver, const struct dependency *wanted,
                        struct candidates candidates, bool *is_source)
{
    const struct build *sdist;
    const char *floor = ""; /* the release of the newest wheel that would do */

    EACH(candidate, candidates) {
        const struct filename *name = &candidate->build->package.name;
        if (candidate->is_unusual || !is_taken_by(wanted, &name->version))
            continue;
        if (!text_equal(name->project, wanted->project))
            return true;
        floor = candidate->release;
        break;
    }
    if (!source_release_find(solver->ctx, &solver->machine, wanted->project, &wanted->versions,
                             floor, &sdist))
        return false;
    *is_source = sdist != NULL;
    return true;
}

/* Of an upstream's project. No more than one wheel tells, since the others may be unread. */
static bool needs_choosing(const struct solver *solver, const struct build *newest)
{
    if (!unread_matters(&solver->machine))
        return facts_get(newest->package.facts, "torch_requires");
    return stack_is_chosen_for(&newest->package)
           || project_notes_of(&newest->package.name).supports_torch;
}

static bool find_outlook(struct solver *solver, const struct dependency *wanted, bool is_asked,
                         struct outlook *outlook)
{
    struct candidates *candidates;
    struct presence presence;

    unknowns_add_project(solver->unknowns, wanted->project);
    if (!ranking_presence(solver->ctx, wanted->project, false, &presence))
        return false;
    if (presence.has_upstream && presence.has_wheels
        && !candidates_newest(solver, wanted, &outlook->newest))
        return false;
    outlook->sample = outlook->newest;
    if (presence.has_upstream && presence.has_wheels && !outlook->sample
        && !candidates_newest(solver, &(struct dependency){.project = wanted->project},
                              &outlook->sample))
        return false;
    if (!is_asked && !solver->follows_all && !presence.has_gpu_builds
        && !(outlook->sample && needs_choosing(solver, outlook->sample)))
        return true;
    if (!candidates_get(solver, wanted->project, is_asked, &candidates)
        || (presence.has_upstream
            && !find_source(solver, wanted, *candidates, &outlook->is_source)))
        return false;
    outlook->joins = candidates->is_hosted && !outlook->is_source;
    return true;
}

bool candidates_outlook(struct solver *solver, const struct dependency *wanted, bool is_asked,
                        struct outlook *outlook)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *key = text_format(&scratch, "%d%d%s %s", is_asked, solver->follows_all,
                                  wanted->project, wanted->specifier);
    struct candidates *candidates;

    solver->outlooks.arena = solver->arena;
    const struct outlook *known = map_find(&solver->outlooks, key);
    *outlook = known ? *known : (struct outlook){0};
    if (known)
        return true;
    if (solver->as_pip) {
        if (!candidates_get(solver, wanted->project, is_asked, &candidates))
            return false;
        outlook->joins = candidates->is_hosted;
        return true;
    }
    solver->steps += STEPS_OF_AN_OUTLOOK;
    struct dependency bounded = candidates_constrain(solver, *wanted);
    if (!find_outlook(solver, &bounded, is_asked, outlook))
        return false;
    *(struct outlook *)map_add(&solver->outlooks, key, sizeof *outlook) = *outlook;
    return true;
}

bool candidates_await_exports(const struct build *torch, const struct fit *fit)
{
    /* A torch that the tables know is never read in part. */
    if (!torch || build_is_inspected(torch)
        || !(facts_get(torch->package.facts, "members")
             || unread_next(torch, &(struct selectors){.names_gpu = true})))
        return false;
    EACH_STRING(reason, fit->reasons)
        if (message_is(reason, "reason.torch-unpromised"))
            return true;
    return false;
}

static bool note_member(struct solver *solver, const struct solution *solution,
                        const struct stack_member *member)
{
    const struct stack_member *torch = solution_member(solution, TORCH_PROJECT);
    struct outlook outlook;
    struct entry entry;

    unknowns_add_build(solver->unknowns, member->build, &solution->view);
    if (torch && !build_is_inspected(torch->build) && torch_is_extension(&member->build->package)) {
        if (!judge_context_judge(solver->ctx, solver->arena, &solution->view, member->build,
                                 &entry))
            return false;
        if (!unread_next(member->build, &solution->view)
            && candidates_await_exports(torch->build, &entry.fit))
            unknowns_add_step(solver->unknowns, torch->build, READ_WHOLE);
    }
    EACH(dependency, member->dependencies) {
        if (solution_member(solution, dependency->project)
            || text_equal(dependency->project, TORCH_PROJECT))
            continue;
        if (!candidates_outlook(solver, dependency, false, &outlook))
            return false;
        if (outlook.sample && !needs_choosing(solver, outlook.sample))
            unknowns_add_build(solver->unknowns, outlook.sample, &solver->machine);
    }
    return true;
}

bool candidates_note_unread(struct solver *solver, const struct solution *solution)
{
    EACH(member, solution->members)
        if (solver->unknowns && !note_member(solver, solution, member))
            return false;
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
