#include "registry/index/requirements.h"

#include "catalog/project_rows.h"
#include "pkg/metadata.h"
#include "pkg/name.h"
#include "registry/core/owner.h"
#include "registry/index/view.h"

/* The view that is looked through, with memory that lasts for one call. */
struct view_search {
    struct judge_context *ctx;
    struct arena *scratch;
    const struct selectors *view;
    struct specifier versions; /* that are wanted just now */
};

static bool keep_if_wanted(void *context, struct arena *scratch, const struct build *build,
                           bool *keep)
{
    const struct view_search *search = context;
    struct entry entry;

    if (!judge_context_judge(search->ctx, scratch, search->view, build, &entry))
        return false;
    *keep = view_admits(&entry) && !build->package.name.variant
            && specifier_admits(&search->versions, &build->package.name.version);
    return true;
}

/* The build that met the last requirement on the project often meets this one too. */
static bool view_lists(struct view_search *search, struct txn *txn, const char *project,
                       struct specifier versions, bool *lists)
{
    struct build_scan scan = {project, specifier_key_start(txn->arena, &versions), 1,
                              keep_if_wanted, search};
    int64_t *last = map_at(&search->ctx->dependencies, project, sizeof *last);
    struct builds found;
    struct build *build;

    search->versions = versions;
    *lists = false;
    if (*last
        && !(build_rows_get(txn, *last, &build)
             && keep_if_wanted(search, txn->arena, build, lists)))
        return false;
    if (*lists)
        return true;
    if (!build_rows_scan(txn, &scan, &found))
        return false;
    *lists = found.count > 0;
    *last = found.count ? found.items[0].id : *last;
    return true;
}

static bool look_for(struct view_search *search, const struct requirement *requirement,
                     bool *supplies)
{
    struct txn txn = *search->ctx->txn;
    bool has_upstream, has_any = true;
    struct specifier versions;
    struct project project;

    txn.arena = search->scratch;
    /* What is not a specifier is a direct URL, which needs no index. */
    *supplies = !specifier_parse(search->scratch, requirement->specifier, &versions);
    if (*supplies)
        return true;
    if (!owner_is_asked(&txn, requirement->project, &has_upstream)
        || !project_rows_find(&txn, requirement->project, &project))
        return false;
    has_upstream = has_upstream && offer_serves(offer_of_project(&project));
    /* This spares a scan of an upstream's list, which may have thousands of files. */
    *supplies = has_upstream && (!project.is_hosted || project.merges);
    if (*supplies)
        return true;
    if (!view_lists(search, &txn, requirement->project, versions, supplies)
        || (!*supplies && has_upstream && project.fallback
            && !view_lists(search, &txn, requirement->project, (struct specifier){0}, &has_any)))
        return false;
    *supplies |= has_upstream && !has_any;
    return true;
}

/* The builds of a list mostly ask the same, so the context remembers the answers. */
static bool view_supplies(struct view_search *search, const struct requirement *requirement,
                          bool *supplies)
{
    struct map *answers = &search->ctx->supplied;
    const char *question =
        text_format(search->scratch, "%s%s %s", selectors_index_path(search->scratch, search->view),
                    requirement->project, requirement->specifier);
    const bool *answer = map_find(answers, question);

    if (answer) {
        *supplies = *answer;
        return true;
    }
    if (!look_for(search, requirement, supplies))
        return false;
    *(bool *)map_add(answers, question, sizeof(bool)) = *supplies;
    return true;
}

bool requirements_in_view(struct judge_context *ctx, struct arena *scratch,
                          const struct selectors *view, struct strings requirements, bool *supplies)
{
    struct view_search search = {ctx, scratch, .view = view};
    struct requirement requirement;

    *supplies = true;
    EACH_STRING(line, requirements)
        if (*supplies && requirement_parse(scratch, line, &requirement) && !requirement.optional
            && !view_supplies(&search, &requirement, supplies))
            return false;
    return true;
}

bool requirements_are_free(struct txn *txn, struct strings requirements, bool *are_free)
{
    struct requirement requirement;
    struct upstreams all;
    struct owner owner;

    *are_free = true;
    if (!upstream_rows_all(txn, &all))
        return false;
    EACH_STRING(line, requirements) {
        if (!requirement_parse(txn->arena, line, &requirement))
            continue;
        if (!owner_find(txn, all, requirement.project, &owner))
            return false;
        if (owner.project.name
            || (owner.upstream && (owner.upstream->projects || owner.upstream->is_private)))
            *are_free = false;
    }
    return true;
}

/* Nobody here has decided anything about it: the server only passes on a public index's project. */
static bool is_merely_cached(const struct owner *owner)
{
    const struct upstream *upstream = owner->upstream;

    if (!owner_is_active(upstream) || upstream->projects || upstream->is_private
        || owner_lists_all(upstream))
        return false;
    return owner->project.name && !owner->project.is_hosted && !owner->project.is_private
           && offer_serves(offer_of_project(&owner->project));
}

bool requirements_show_name(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const char *normal;
    struct upstreams all;
    struct owner owner;
    bool is_free;

    if (!name_parse(op->arena, name, &normal, op->err) || !op_begin(op, &txn, TXN_READ)
        || !requirements_are_free(&txn, (struct strings){&normal, 1}, &is_free)
        || !upstream_rows_all(&txn, &all) || !owner_find(&txn, all, normal, &owner))
        return false;
    *answer = json_make(op->arena, "{ss sb sb}", "name", normal, "free", is_free, "cached",
                        is_merely_cached(&owner));
    return true;
}
