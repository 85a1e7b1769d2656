#include "registry/index/source_release.h"

#include "registry/index/view.h"

struct source_search {
    struct judge_context *ctx;
    const struct selectors *machine;
    const struct specifier *versions;
    const char *floor;
    bool is_found;
};

/* It keeps the build at which the search ends. */
static bool check_source(void *context, struct arena *scratch, const struct build *build,
                         bool *keep)
{
    struct source_search *search = context;
    const struct filename *name = &build->package.name;
    struct txn txn = *search->ctx->txn;
    struct builds release;
    struct entries judged;

    *keep = strcmp(build->version_key, search->floor) <= 0;
    if (*keep || name->kind == FILE_WHEEL || !build->upstream
        || !specifier_admits(search->versions, &name->version)
        || (version_is_prerelease(&name->version) && !specifier_names_prerelease(search->versions)))
        return true;
    txn.arena = scratch;
    if (!build_rows_of_project(&txn, name->project, &name->version, &release)
        || !view_judge(search->ctx, scratch, search->machine, release, &judged))
        return false;
    EACH(entry, judged)
        if (entry->build->id == build->id)
            *keep = view_admits(entry) && offer_recommends(entry->offer.status);
    search->is_found = *keep;
    return true;
}

bool source_release_find(struct judge_context *ctx, const struct selectors *machine,
                         const char *project, const struct specifier *versions, const char *floor,
                         const struct build **sdist)
{
    struct source_search search = {ctx, machine, versions, .floor = floor};
    struct builds last = {0};

    if (!build_rows_scan(ctx->txn, &(struct build_scan){project, NULL, 1, check_source, &search},
                         &last))
        return false;
    *sdist = search.is_found ? last.items : NULL;
    return true;
}
