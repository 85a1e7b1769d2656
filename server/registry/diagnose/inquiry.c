#include "registry/finder/inquiry.h"

#include "compat/family.h"
#include "pkg/name.h"
#include "registry/search/roster.h"

enum { MAX_BUILDS = 5 };

struct inquiry inquiry_about(const struct inquiry *inquiry, struct strings projects)
{
    return (struct inquiry){inquiry->snapshot, projects, true, inquiry->machine};
}

struct inquiry inquiry_begin(struct snapshot *snapshot, const char *project, struct strings modules)
{
    struct inquiry inquiry = {snapshot, .names_any = modules.count > 0};

    if (project)
        return inquiry_about(&inquiry, text_split(snapshot->arena, project, ","));
    EACH_STRING(module, modules) {
        struct strings family = family_of_module(snapshot->arena, module);
        EACH_STRING(name, family)
            PUSH(snapshot->arena, inquiry.projects, name);
    }
    return inquiry;
}

bool inquiry_concerns(const struct inquiry *inquiry, const char *projects)
{
    return offer_serves(offer_of_attachment(&inquiry->snapshot->quarantine, projects))
           && (!inquiry->names_any || name_glob_matches_any(projects, inquiry->projects));
}

struct search {
    struct judgement *judgements[ASPECT_COUNT], *on_machine[ASPECT_COUNT];
    bool *needs_suit, *has_fact; /* by profile */
    bool can_help;               /* some profile of needs suits */
    int fact_trait;
};

static bool prepare(struct search *search, struct arena *arena, struct profiles *profiles,
                    const struct wanted *wanted, struct pairs machine, struct error *err)
{
    const struct profile_list *needs = &profiles->traits[TRAIT_NEEDS];

    search->needs_suit = arena_alloc(arena, needs->count * sizeof(bool));
    for (size_t i = 0; i < needs->count; i++)
        search->needs_suit[i] =
            (!wanted->needing || text_is_one_of(wanted->needing, needs->items[i]->key))
            && !(wanted->not_needing && text_is_one_of(wanted->not_needing, needs->items[i]->key));

    search->can_help = memchr(search->needs_suit, true, needs->count);
    search->fact_trait = wanted->having ? (int)aspect_of_fact(wanted->having) : ASPECT_REST;
    const struct profile_list *holders = &profiles->traits[search->fact_trait];
    search->has_fact = arena_alloc(arena, holders->count * sizeof(bool));
    for (size_t i = 0; i < holders->count; i++)
        search->has_fact[i] =
            !wanted->having || profile_has_fact(holders->items[i], wanted->having);

    EACH(selector, wanted->selectors.given)
        machine = pairs_without(
            arena, machine, text_is_one_of(selector->key, "cc gfx") ? "cc gfx gpu" : selector->key);
    /* What a driver must accept depends on the GPU. */
    EACH(selector, wanted->selectors.given)
        PUSH(arena, machine, *selector);
    for (int aspect = 0; aspect < ASPECT_COUNT; aspect++)
        if (!profiles_judge(profiles, aspect, wanted->selectors.given, &search->judgements[aspect],
                            err)
            || !profiles_judge(profiles, aspect, machine, &search->on_machine[aspect], err))
            return false;
    return true;
}

static bool helps(const struct search *search, const struct roster_row *row)
{
    return search->needs_suit[row->profiles[TRAIT_NEEDS]] && offer_recommends(row->standing)
           && search->has_fact[row->profiles[search->fact_trait]]
           && judgements_combine(search->judgements, row->profiles).verdict < VERDICT_UNKNOWN
           && judgements_combine(search->on_machine, row->profiles).verdict != VERDICT_NO;
}

bool inquiry_builds(const struct inquiry *inquiry, const struct wanted *wanted,
                    struct builds *builds)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_ROSTER struct roster *roster = NULL;
    struct snapshot *snapshot = inquiry->snapshot;
    struct search search;
    size_t earlier = builds->count;

    if (!roster_open(snapshot, &roster)
        || !prepare(&search, &scratch, &roster->profiles, wanted, inquiry->machine,
                    snapshot->op->err))
        return false;
    EACH(project, roster->projects) {
        if (!search.can_help
            || (inquiry->names_any && !strings_contain(inquiry->projects, project->name)))
            continue;
        for (size_t i = 0; i < project->count && builds->count < earlier + MAX_BUILDS; i++)
            if (helps(&search, &project->items[i]))
                PUSH(snapshot->op->arena, *builds, {.id = project->items[i].id});
    }
    roster_close(&roster);
    return build_rows_complete(snapshot->txn, *builds);
}

bool inquiry_offer(const struct inquiry *inquiry, const char *fact, const char *key,
                   const char *value, struct builds *builds)
{
    struct wanted wanted = {.having = fact};

    return !value
           || !selectors_add(inquiry->snapshot->op->arena, &wanted.selectors, key, value,
                             &(struct error){0})
           || inquiry_builds(inquiry, &wanted, builds);
}
