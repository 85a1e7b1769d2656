#include "registry/survey.h"

#include "base/digest.h"
#include "compat/aspect.h"

static struct survey new_survey(struct op *op, struct txn *txn, struct arena *arena)
{
    return (struct survey){.op = op,
                           .txn = txn,
                           .arena = arena,
                           .projects.arena = arena,
                           .supplied.arena = arena,
                           .suppliers.arena = arena};
}

bool survey_begin(struct survey *survey, struct op *op, struct txn *txn, enum txn_mode mode)
{
    *survey = new_survey(op, txn, op->arena);
    return op_begin(op, txn, mode) && advisory_rows_all(txn, &survey->advisories)
           && offer_read_quarantine(txn, &survey->quarantine);
}

bool survey_begin_for(struct survey *survey, struct op *op, struct txn *txn, enum txn_mode mode,
                      const char *project)
{
    *survey = new_survey(op, txn, op->arena);
    return op_begin(op, txn, mode) && advisory_rows_about(txn, project, &survey->advisories);
}

struct survey survey_within(const struct survey *survey, struct txn *txn)
{
    struct survey brief = new_survey(survey->op, txn, txn->arena);

    brief.advisories = survey->advisories;
    return brief;
}

static struct txn lasting_txn(const struct survey *survey)
{
    struct txn txn = *survey->txn;

    txn.arena = survey->arena;
    return txn;
}

bool survey_load_bundles(struct survey *survey)
{
    struct txn txn = lasting_txn(survey);
    struct bundles bundles;

    if (!survey->shelf && bundle_rows_all(&txn, &bundles))
        survey->shelf = supply_shelf(survey->arena, bundles);
    return survey->shelf != NULL;
}

bool survey_project(struct survey *survey, const char *name, struct survey_project **found)
{
    struct arena *arena = survey->arena;
    struct txn txn = lasting_txn(survey);
    struct survey_project project = {
        .hashes.arena = arena, .suiting.arena = arena, .covering.arena = arena};

    if ((*found = map_find(&survey->projects, name)))
        return true;
    if (!project_rows_find(&txn, text_copy(arena, name), &project.project))
        return false;
    EACH(advisory, survey->advisories) {
        if (!rule_is_about(&advisory->rule, name))
            continue;
        PUSH(arena, project.advisories, advisory);
        project.aspects |= aspects_asked(advisory->rule.conditions);
        if (advisory->rule.sha256)
            map_at(&project.hashes, advisory->rule.sha256, 0);
    }
    *found = map_add(&survey->projects, name, sizeof project);
    **found = project;
    return true;
}

static const char *likeness(struct arena *arena, unsigned aspects, const struct package *package,
                            struct strings cuda_platforms)
{
    struct buffer key = {.arena = arena};

    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (aspects & 1U << aspect)
            buffer_format(&key, "%s\f", aspect_key(arena, aspect, package, cuda_platforms));
    return buffer_text(&key);
}

static struct advisory_refs find_suiting(struct survey_project *project, const char *key,
                                         const struct package *package)
{
    struct advisory_refs *suiting = map_find(&project->suiting, key);

    if (suiting)
        return *suiting;
    suiting = map_add(&project->suiting, key, sizeof *suiting);
    EACH(advisory, project->advisories)
        if (rule_suits(&(*advisory)->rule, package))
            PUSH(project->suiting.arena, *suiting, *advisory);
    return *suiting;
}

static struct advisory_refs find_covering(struct survey_project *project, const struct build *build)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct package *package = &build->package;

    if (!project->advisories.count)
        return project->advisories;

    const char *alike = likeness(&scratch, project->aspects, package, (struct strings){0});
    struct advisory_refs suiting = find_suiting(project, alike, package);
    if (!suiting.count)
        return suiting;

    const char *key =
        text_format(&scratch, "%s%s %s", alike, version_text(&scratch, &package->name.version),
                    map_find(&project->hashes, build->sha256) ? build->sha256 : "");
    struct advisory_refs *covering = map_find(&project->covering, key);
    if (covering)
        return *covering;
    covering = map_add(&project->covering, key, sizeof *covering);
    EACH(advisory, suiting)
        if (rule_picks(&(*advisory)->rule, &package->name.version, build->sha256))
            PUSH(project->covering.arena, *covering, *advisory);
    return *covering;
}

static struct entry entry_for(struct survey_project *project, const struct selectors *selectors,
                              const struct build *build, struct fit fit)
{
    struct advisory_refs covering = find_covering(project, build);

    return (struct entry){build, fit, covering,
                          offer_of(&project->project, build, covering, selectors)};
}

bool survey_enter(struct survey *survey, const struct build *build, struct entry *entry)
{
    struct survey_project *project;

    if (!survey_project(survey, build->package.name.project, &project))
        return false;
    *entry = entry_for(project, &(struct selectors){0}, build, (struct fit){0});
    return true;
}

static bool prepare_to_judge(struct survey *survey, const struct selectors *selectors,
                             const struct build *build, struct survey_project **project)
{
    const char *name = build->package.name.project;
    struct txn txn = lasting_txn(survey);

    if (!survey_project(survey, name, project))
        return false;
    if ((*project)->has_cuda_platforms || !selectors_name_gpu(selectors))
        return true;
    (*project)->has_cuda_platforms = true;
    return build_rows_cuda_platforms(&txn, name, &(*project)->cuda_platforms);
}

bool survey_judge(struct survey *survey, struct arena *arena, const struct selectors *selectors,
                  const struct build *build, struct entry *entry)
{
    struct survey_project *project;

    if (!prepare_to_judge(survey, selectors, build, &project))
        return false;
    *entry = entry_for(project, selectors, build,
                       fit_judge(arena, selectors, &build->package, project->cuda_platforms));
    return true;
}

bool survey_judge_all(struct survey *survey, struct arena *arena, const struct selectors *selectors,
                      struct builds builds, struct entries *entries)
{
    unsigned aspects = aspects_asked(selectors->given);
    struct map fits = {.arena = arena};
    struct survey_project *project;

    *entries = (struct entries){0};
    if (!builds.count)
        return true;
    if (!prepare_to_judge(survey, selectors, builds.items, &project))
        return false;
    EACH(build, builds) {
        AUTO_ARENA struct arena scratch = {0};
        const char *key = likeness(&scratch, aspects, &build->package, project->cuda_platforms);
        struct fit *fit = map_find(&fits, key);
        if (!fit) {
            fit = map_add(&fits, key, sizeof *fit);
            *fit = fit_judge(arena, selectors, &build->package, project->cuda_platforms);
            fit->reasons = (struct strings){0};
        }
        PUSH(arena, *entries, entry_for(project, selectors, build, *fit));
    }
    return true;
}

bool survey_patches(struct survey *survey, const struct entry *entry, struct advisory_refs *patched)
{
    struct strings held = {0};
    bool has_read = false;

    *patched = (struct advisory_refs){0};
    EACH(advisory, entry->advisories) {
        if (!(*advisory)->patch_sha256 || !offer_serves(entry->offer.standing))
            continue;
        if (!has_read && !build_rows_targets(survey->txn, entry->build, &held))
            return false;
        has_read = true;
        if (strings_contain(held, (*advisory)->target))
            PUSH(survey->op->arena, *patched, *advisory);
    }
    return true;
}

bool survey_find(struct txn *txn, const char *sha256, bool even_deleted, struct build **build)
{
    sha256 = text_lower(txn->arena, sha256);
    if (!digest_is_sha256(sha256))
        return FAIL(txn->err, ERROR_NOT_FOUND,
                    "a build is named by its SHA-256, which is 64 hexadecimal digits");
    if (!build_rows_find(txn, sha256, build))
        return false;
    if (!*build)
        return FAIL(txn->err, ERROR_NOT_FOUND, "there is no build with the SHA-256 %s", sha256);
    return even_deleted || !(*build)->deleted
           || FAIL(txn->err, ERROR_GONE,
                   "%s was deleted on %.10s; uploading the same bytes restores it",
                   (*build)->package.name.text, (*build)->deleted);
}
