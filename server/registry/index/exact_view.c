#include "registry/index/exact_view.h"

#include "catalog/project_rows.h"
#include "compat/selector_table.h"
#include "pkg/metadata.h"
#include "pkg/name.h"
#include "registry/core/owner.h"
#include "registry/index/rivals.h"
#include "registry/index/view.h"

/* A fact that cannot be a selector only leaves the view wider, which the caller then notices. */
static void narrow(struct arena *arena, struct selectors *view, const char *key, const char *value)
{
    struct error ignored;

    if (value && !selectors_add(arena, view, key, value, &ignored))
        return;
}

/* What is being looked for, with memory that lasts for one build. */
struct search {
    struct snapshot *snapshot;
    struct arena *scratch;
    const struct build *build;
    struct builds rivals; /* with the build itself */
    int64_t obstacle;     /* one of them */
    struct selectors view;
};

static bool lists_it_alone(struct search *search, struct builds builds, bool *is_alone)
{
    struct entries listed;

    if (!view_list(search->snapshot, search->scratch, &search->view, builds, &listed))
        return false;
    *is_alone = listed.count == 1 && listed.items[0].build->id == search->build->id
                && !view_may_pass_over(&search->view, listed.items);
    EACH(entry, listed)
        if (entry->build->id != search->build->id)
            search->obstacle = entry->build->id;
    return true;
}

/* The rival that stood in the way last time mostly does so again, which spares judging the rest. */
static bool view_resolves(struct search *search, bool *resolves)
{
    struct builds pair = {0};

    EACH(rival, search->rivals) {
        if (!search->obstacle && rival->id != search->build->id)
            search->obstacle = rival->id;
        if (rival->id == search->build->id || rival->id == search->obstacle)
            PUSH(search->scratch, pair, *rival);
    }
    return lists_it_alone(search, pair, resolves)
           && (!*resolves || pair.count == search->rivals.count
               || lists_it_alone(search, search->rivals, resolves));
}

static void narrow_by_identity(struct search *search)
{
    struct facts facts = search->build->package.facts;

    narrow(search->scratch, &search->view, "stage", txn_sight(search->snapshot->txn).stage);
    narrow(search->scratch, &search->view, "cuda", facts_get(facts, "cuda"));
    EACH(fact, facts)
        if (text_starts(fact->key, LABEL_PREFIX))
            narrow(search->scratch, &search->view, fact->key, fact->value);
}

/* Starts from its CUDA and labels, and adds selectors until nothing else could be chosen. */
static bool find_view(struct search *search, bool *resolves)
{
    struct entry entry;

    narrow_by_identity(search);
    if (!snapshot_judge(search->snapshot, search->scratch, &search->view, search->build, &entry))
        return false;
    narrow(search->scratch, &search->view, "unstable", entry.offer.is_listed ? NULL : "allow");
    if (!view_resolves(search, resolves))
        return false;
    EACH(selector, selector_table) {
        const char *value =
            selector->own_fact ? facts_get(search->build->package.facts, selector->own_fact) : NULL;
        /* The build's own accelerator, as a selector, would hide its CPU dependencies. */
        if (*resolves || !value || text_equal(value, "cuda"))
            continue;
        narrow(search->scratch, &search->view, selector->key, value);
        if (!view_resolves(search, resolves))
            return false;
    }
    return true;
}

struct wanted {
    struct search *search;
    struct specifier versions;
};

static bool keep_if_wanted(void *context, struct arena *scratch, const struct build *build,
                           bool *keep)
{
    struct wanted *wanted = context;
    struct entry entry;

    if (!snapshot_judge(wanted->search->snapshot, scratch, &wanted->search->view, build, &entry))
        return false;
    *keep = view_admits(&entry) && !build->package.name.variant
            && specifier_admits(&wanted->versions, &build->package.name.version);
    return true;
}

/* The build that met the last requirement on the project often meets this one too. */
static bool view_lists(struct search *search, struct txn *txn, const char *project,
                       struct specifier versions, bool *lists)
{
    struct wanted wanted = {search, versions};
    struct build_scan scan = {project, specifier_key_start(txn->arena, &versions), 1,
                              keep_if_wanted, &wanted};
    int64_t *last = map_at(&search->snapshot->dependencies, project, sizeof *last);
    struct builds found;
    struct build *build;

    *lists = false;
    if (*last
        && !(build_rows_get(txn, *last, &build)
             && keep_if_wanted(&wanted, txn->arena, build, lists)))
        return false;
    if (*lists)
        return true;
    if (!build_rows_scan(txn, &scan, &found))
        return false;
    *lists = found.count > 0;
    *last = found.count ? found.items[0].id : *last;
    return true;
}

static bool look_for(struct search *search, const struct requirement *requirement, bool *supplies)
{
    struct txn txn = *search->snapshot->txn;
    bool has_upstream, has_any = true;
    struct specifier versions;
    struct project project;

    txn.arena = search->scratch;
    /* What is not a specifier is a direct URL, which needs no index. */
    *supplies = !specifier_parse(search->scratch, requirement->specifier, &versions);
    if (*supplies)
        return true;
    if (!owner_is_asked(&txn, requirement->project, &has_upstream))
        return false;
    if (!project_rows_find(&txn, requirement->project, &project)
        || !view_lists(search, &txn, requirement->project, versions, supplies)
        || (!*supplies && has_upstream && project.fallback
            && !view_lists(search, &txn, requirement->project, (struct specifier){0}, &has_any)))
        return false;
    *supplies |= has_upstream && offer_serves(offer_of_project(&project))
                 && (!project.is_hosted || project.merges || !has_any);
    return true;
}

/* The builds of a list mostly ask the same, so the snapshot remembers the answers. */
static bool view_supplies(struct search *search, const struct requirement *requirement,
                          bool *supplies)
{
    struct map *answers = &search->snapshot->supplied;
    const char *question = text_format(search->scratch, "%s%s %s",
                                       selectors_index_path(search->scratch, &search->view),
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

static bool view_supplies_all(struct search *search, struct strings requirements, bool *supplies)
{
    struct requirement requirement;

    EACH_STRING(line, requirements)
        if (*supplies && requirement_parse(search->scratch, line, &requirement)
            && !requirement.optional && !view_supplies(search, &requirement, supplies))
            return false;
    return true;
}

bool exact_view_of(struct snapshot *snapshot, struct arena *scratch, const struct build *build,
                   struct strings requirements, struct exact_view *view)
{
    struct search search = {.snapshot = snapshot, .scratch = scratch, .build = build};

    *view = (struct exact_view){.supplies = true};
    if (!rivals_find(snapshot, scratch, build, &search.rivals))
        return false;
    if (!search.rivals.count)
        narrow_by_identity(&search);
    else if (!find_view(&search, &view->is_exact))
        return false;
    view->selectors = search.view;
    return view_supplies_all(&search, requirements, &view->supplies);
}

bool exact_view_supplies(struct snapshot *snapshot, struct arena *scratch,
                         const struct selectors *view, struct strings requirements, bool *supplies)
{
    *supplies = true;
    return view_supplies_all(
        &(struct search){.snapshot = snapshot, .scratch = scratch, .view = *view}, requirements,
        supplies);
}

bool exact_view_are_free(struct txn *txn, struct strings requirements, bool *are_free)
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

bool exact_view_show_name(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const char *normal;
    bool is_free;

    if (!name_parse(op->arena, name, &normal, op->err) || !op_begin(op, &txn, TXN_READ)
        || !exact_view_are_free(&txn, (struct strings){&normal, 1}, &is_free))
        return false;
    *answer = json_keep(op->arena, json_pack("{ss sb}", "name", normal, "free", is_free));
    return true;
}
