#include "registry/diagnose/inquiry.h"

#include "base/message.h"
#include "compat/project_notes.h"
#include "pkg/name.h"
#include "registry/search/search_index.h"

enum { MAX_BUILDS = 5 };

struct inquiry inquiry_about(const struct inquiry *inquiry, struct strings projects)
{
    return (struct inquiry){inquiry->ctx, projects, true, inquiry->machine};
}

struct inquiry inquiry_begin(struct judge_context *ctx, const char *project, struct strings modules)
{
    struct inquiry inquiry = {ctx, .names_any = modules.count > 0};

    if (project)
        return inquiry_about(&inquiry, text_split(ctx->arena, project, ","));
    EACH_STRING(module, modules) {
        struct strings family = project_family_of_module(ctx->arena, module);
        PUSH_ALL(ctx->arena, inquiry.projects, family);
    }
    return inquiry;
}

bool inquiry_concerns(const struct inquiry *inquiry, const char *projects)
{
    return offer_serves(offer_of_attachment(&inquiry->ctx->quarantine, projects))
           && (!inquiry->names_any || name_glob_matches_any(projects, inquiry->projects));
}

struct build_search {
    struct judgement *judgements[FIT_GROUP_COUNT], *on_machine[FIT_GROUP_COUNT];
    bool *needs_suit, *has_fact; /* by profile */
    bool can_help;               /* some profile of needs suits */
    int fact_group;
};

static bool prepare(struct build_search *search, struct arena *arena, struct profiles *profiles,
                    const struct build_criteria *wanted, struct pairs machine, struct error *err)
{
    const struct profile_list *needs = &profiles->groups[GROUP_NEEDS];

    search->needs_suit = arena_alloc(arena, needs->count * sizeof(bool));
    for (size_t i = 0; i < needs->count; i++)
        search->needs_suit[i] =
            (!wanted->needing || text_is_one_of(wanted->needing, needs->items[i]->key))
            && !(wanted->not_needing && text_is_one_of(wanted->not_needing, needs->items[i]->key));

    search->can_help = memchr(search->needs_suit, true, needs->count);
    search->fact_group = wanted->having ? (int)fact_group_of_fact(wanted->having) : GROUP_REST;
    const struct profile_list *holders = &profiles->groups[search->fact_group];
    search->has_fact = arena_alloc(arena, holders->count * sizeof(bool));
    for (size_t i = 0; i < holders->count; i++)
        search->has_fact[i] =
            !wanted->having || profile_has_fact(holders->items[i], wanted->having);

    EACH(selector, wanted->selectors.given)
        machine = pairs_without(
            arena, machine, text_is_one_of(selector->key, "cc gfx") ? "cc gfx gpu" : selector->key);
    /* What a driver must accept depends on the GPU. */
    PUSH_ALL(arena, machine, wanted->selectors.given);
    for (int group = 0; group < FIT_GROUP_COUNT; group++)
        if (!profiles_judge(profiles, group, wanted->selectors.given, &search->judgements[group],
                            err)
            || !profiles_judge(profiles, group, machine, &search->on_machine[group], err))
            return false;
    return true;
}

static bool helps(const struct build_search *search, const struct search_row *row)
{
    return search->needs_suit[row->profiles[GROUP_NEEDS]] && offer_recommends(row->status)
           && search->has_fact[row->profiles[search->fact_group]]
           && judgements_combine(search->judgements, row->profiles).verdict < VERDICT_UNKNOWN
           && judgements_combine(search->on_machine, row->profiles).verdict != VERDICT_NO;
}

/* Unless the error names its project, all that was ever cached would do. An upstream has files
 * for every system, and a machine that tells none is taken for Linux on x86-64. */
static bool is_apt(const struct inquiry *inquiry, const struct search_row *row)
{
    const char *system = pairs_get(inquiry->machine, "platform");

    if (!row->is_upstream)
        return true;
    if (!inquiry->names_any)
        return false;
    if (pairs_get(inquiry->machine, "arch") || (system && !text_equal(system, "linux")))
        return true;
    return !row->is_unusual;
}

bool inquiry_builds(const struct inquiry *inquiry, const struct build_criteria *wanted,
                    struct builds *builds)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_SEARCH_INDEX struct search_index *index = NULL;
    struct judge_context *ctx = inquiry->ctx;
    struct build_search search;
    size_t earlier = builds->count;

    if (!search_index_open(ctx, &index)
        || !prepare(&search, &scratch, &index->profiles, wanted, inquiry->machine, ctx->op->err))
        return false;
    EACH(project, index->projects) {
        if (!search.can_help
            || (inquiry->names_any && !strings_contain(inquiry->projects, project->name)))
            continue;
        for (size_t i = 0; i < project->count && builds->count < earlier + MAX_BUILDS; i++)
            if (is_apt(inquiry, &project->items[i]) && helps(&search, &project->items[i]))
                PUSH(ctx->op->arena, *builds, {.id = project->items[i].id});
    }
    search_index_close(&index);
    return build_rows_complete(ctx->txn, *builds);
}

bool inquiry_offer(const struct inquiry *inquiry, const char *fact, const char *key,
                   const char *value, struct builds *builds)
{
    struct build_criteria wanted = {.having = fact};

    return !value
           || !selectors_add(inquiry->ctx->op->arena, &wanted.selectors, key, value, ERROR_IGNORED)
           || inquiry_builds(inquiry, &wanted, builds);
}

const char *inquiry_way(const struct inquiry *inquiry, const char *keys)
{
    struct arena *arena = inquiry->ctx->op->arena;
    const char *base = inquiry->ctx->op->base.text, *path = "";
    struct strings wanted = text_split(arena, keys, " ");

    EACH_STRING(key, wanted)
        if (!pairs_get(inquiry->machine, key)
            && !(text_equal(key, "gpu")
                 && (pairs_get(inquiry->machine, "cc") || pairs_get(inquiry->machine, "gfx"))))
            return SAY(arena, "part.installer", base);
    /* Whatever the error is, the next build must run on the GPU too. */
    EACH(selector, inquiry->machine)
        if (strings_contain(wanted, selector->key)
            || text_is_one_of(selector->key, "cc gfx gpu driver"))
            path = text_format(arena, "%s/%s=%s", path, selector->key,
                               text_replace(arena, url_encode(arena, selector->value), "%2C", ","));
    return text_format(arena, "%s%s/simple/", base, path);
}
