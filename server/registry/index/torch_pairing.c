#include "registry/index/torch_pairing.h"

#include "compat/stack.h"
#include "compat/torch_table.h"
#include "pkg/python.h"
#include "registry/core/project_cache.h"
#include "registry/index/unread.h"
#include "registry/index/view.h"

/* The torches that an extension's metadata admits, oldest first. */
struct admitted {
    struct entries listed;
    const struct entry *left_out; /* the newest that does not fit the machine; or NULL */
    const char *specifier;
};

bool torch_pairing_is_open(const struct selectors *view, const struct package *package)
{
    AUTO_ARENA struct arena scratch = {0};

    if (!unread_matters(view) || !torch_is_extension(package) || package->name.kind != FILE_WHEEL
        || platform_tags_system(package->name.platform) == SYSTEM_ANY)
        return false;
    return !view->torch.release.count
           || !torch_table_rows(&scratch, UINT64_MAX, view->torch.release).count;
}

static bool could_be_taken(const struct entry *torch, const struct filename *extension,
                           const struct specifier *versions)
{
    const struct filename *name = &torch->build->package.name;

    return name->kind == FILE_WHEEL && specifier_admits(versions, &name->version)
           && (!version_is_prerelease(&name->version) || specifier_names_prerelease(versions))
           && platform_tags_overlap(name->platform, extension->platform)
           && python_tags_overlap(name->python, name->abi, extension->python, extension->abi);
}

static bool find_admitted(struct judge_context *ctx, const struct selectors *view,
                          const struct package *extension, struct admitted *admitted)
{
    struct dependencies all = stack_dependencies(ctx->arena, extension, "", view, false);
    struct specifier versions = {0};
    struct entries judged;
    struct project project;

    *admitted = (struct admitted){.specifier = ""};
    EACH(dependency, all) {
        if (text_equal(dependency->project, TORCH_PROJECT)) {
            versions = specifier_join(ctx->arena, versions, dependency->versions);
            admitted->specifier = dependency->specifier;
        }
    }
    if (!project_rows_find(ctx->txn, TORCH_PROJECT, &project))
        return false;
    if (!project.name)
        return true;
    if (!project_cache_builds(ctx->op->registry->projects, ctx->txn, &project, &ctx->cached)
        || !view_judge(ctx, ctx->arena, view, ctx->cached->builds, &judged))
        return false;

    struct entries listed = view_choose(ctx->arena, view, judged);
    EACH(entry, listed)
        if (could_be_taken(entry, &extension->name, &versions))
            PUSH(ctx->arena, admitted->listed, *entry);
    EACH(entry, judged)
        if (fit_fails_on_gpu(&entry->fit) && could_be_taken(entry, &extension->name, &versions))
            admitted->left_out = entry;
    return true;
}

static bool judge_beside(struct judge_context *ctx, const struct selectors *view,
                         const struct build *extension, const struct build *torch,
                         enum verdict *verdict)
{
    AUTO_ARENA struct arena scratch = {0};
    struct selectors with_torch = {0};
    struct entry entry;

    *verdict = VERDICT_UNKNOWN;
    if (!selectors_add_query(&scratch, &with_torch,
                             pairs_without(&scratch, view->given, "fit torch"), ERROR_IGNORED)
        || !selectors_add(&scratch, &with_torch, "torch", stack_torch_of(&scratch, &torch->package),
                          ERROR_IGNORED))
        return true;
    if (!judge_context_judge(ctx, &scratch, &with_torch, extension, &entry))
        return false;
    *verdict = entry.fit.verdict;
    return true;
}

/* Of the admitted versions. */
struct sorting {
    struct strings wrong;
    const struct build *newest_right; /* or not known to be wrong */
    enum verdict verdict;             /* beside that */
    const char *newest_wrong;         /* if it is newer than that */
};

static bool sort_torches(struct judge_context *ctx, const struct selectors *view,
                         const struct build *extension, struct entries torches,
                         struct sorting *sorting)
{
    const char *last = NULL;

    *sorting = (struct sorting){0};
    EACH(torch, torches) {
        const char *version = version_text(ctx->arena, &torch->build->package.name.version);
        enum verdict verdict;
        if (text_equal(torch->build->version_key, last))
            continue;
        last = torch->build->version_key;
        if (!judge_beside(ctx, view, extension, torch->build, &verdict))
            return false;
        if (verdict == VERDICT_NO)
            PUSH_FORMAT(ctx->arena, sorting->wrong, "!=%s", version);
        if (torch->offer.yanked && torches.count > 1)
            continue;
        if (verdict == VERDICT_NO) {
            sorting->newest_wrong = version;
        } else if (verdict < VERDICT_UNKNOWN || !sorting->newest_right
                   || sorting->verdict >= VERDICT_UNKNOWN || !sorting->newest_wrong) {
            sorting->newest_right = torch->build;
            sorting->verdict = verdict;
            sorting->newest_wrong = NULL;
        } else {
            /* Nothing is known beside it, and a known torch would do. */
            PUSH_FORMAT(ctx->arena, sorting->wrong, "!=%s", version);
        }
    }
    return true;
}

static const char *ask_for_torch(struct arena *arena, const struct build *extension,
                                 const struct sorting *sorting)
{
    const char *torch = facts_get(extension->package.facts, TORCH_LABEL);

    if (sorting->newest_right && (sorting->verdict < VERDICT_UNKNOWN || !torch))
        torch = version_text(arena, &sorting->newest_right->package.name.version);
    if (!torch)
        return SAY(arena, "reason.name-your-torch", sorting->newest_wrong);
    return SAY(arena, "reason.name-torch", sorting->newest_wrong, torch);
}

static bool blame_torch(struct judge_context *ctx, const struct selectors *view,
                        const struct admitted *admitted, struct pairing *pairing)
{
    const char *reason;

    if (!view_objection(ctx, view, admitted->left_out, &reason))
        return false;
    pairing->objection = SAY(ctx->arena, "reason.required-torch", admitted->specifier, reason);
    return true;
}

/* The torch that the resolver would take, if it must be read first. One that the tables know is
 * never read in part, and so has no fact "members". */
static void find_unread(const struct selectors *view, const struct build *extension,
                        const struct build *torch, const struct sorting *sorting,
                        struct pairing *pairing)
{
    pairing->needs_exports = torch == sorting->newest_right && sorting->verdict == VERDICT_UNKNOWN
                             && facts_get(torch->package.facts, "members")
                             && !build_is_inspected(torch) && !unread_next(extension, view);
    if (pairing->needs_exports || unread_next(torch, view))
        pairing->unread = torch;
}

bool torch_pairing_find(struct judge_context *ctx, const struct selectors *view,
                        const struct build *extension, bool takes_bounds, struct pairing *pairing)
{
    bool is_named = view->torch.release.count;
    struct admitted admitted;
    struct sorting sorting;

    *pairing = (struct pairing){0};
    if (!find_admitted(ctx, view, &extension->package, &admitted))
        return false;
    /* A hosted one may be meant for a torch that its users have from elsewhere. */
    if (!admitted.listed.count)
        return is_named || !admitted.left_out || !extension->upstream
               || blame_torch(ctx, view, &admitted, pairing);
    if (!sort_torches(ctx, view, extension, admitted.listed, &sorting))
        return false;

    bool can_bound = takes_bounds && sorting.newest_right;
    find_unread(view, extension,
                can_bound ? sorting.newest_right
                          : admitted.listed.items[admitted.listed.count - 1].build,
                &sorting, pairing);
    if (pairing->unread || is_named)
        return true;
    if (sorting.newest_wrong && !can_bound)
        pairing->objection = ask_for_torch(ctx->arena, extension, &sorting);
    else if (can_bound && sorting.wrong.count)
        pairing->bounds = text_format(ctx->arena, TORCH_PROJECT "%s",
                                      strings_join(ctx->arena, sorting.wrong, ","));
    return true;
}
