#include "registry/index/index.h"

#include "base/digest.h"
#include "catalog/stamp_rows.h"
#include "compat/reference.h"
#include "compat/stack.h"
#include "pkg/name.h"
#include "pkg/torch.h"
#include "registry/core/project_cache.h"
#include "registry/index/view.h"

bool index_projects(struct op *op, struct strings *names)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && project_rows_names(&txn, names);
}

static void list_files(struct op *op, struct entries listed, struct index_page *page)
{
    EACH(entry, listed) {
        const struct build *build = entry->build;
        PUSH(op->arena, *page,
             {build, NULL,
              op->files_url || (op->is_static && build->link) ? NULL : build->metadata_sha256,
              offer_index_warning(op->arena, &entry->offer)});
    }
}

/* Most of an upstream's projects have nothing to do with GPUs, and little is known of their files.
 */
static bool is_listed_whole(struct builds builds)
{
    EACH(build, builds)
        if (!build->upstream || stack_is_chosen_for(&build->package))
            return false;
    return true;
}

static bool list_view(struct judge_context *ctx, const struct selectors *selectors,
                      struct builds builds, struct entries *listed)
{
    const char *unstable = selectors_get(selectors, "unstable");
    struct selectors whole = {0};

    return (!unstable || selectors_add(ctx->op->arena, &whole, "unstable", unstable, ctx->op->err))
           && view_list(ctx, ctx->op->arena, is_listed_whole(builds) ? &whole : selectors, builds,
                        listed);
}

static struct builds among(struct arena *arena, struct builds builds, const struct map *keys)
{
    struct builds kept = {0};

    EACH(build, builds)
        if (keys && map_find(keys, build->key))
            PUSH(arena, kept, *build);
    return keys ? kept : builds;
}

static bool lists_variant(struct entries listed)
{
    EACH(entry, listed)
        if (entry->build->package.name.variant)
            return true;
    return false;
}

static bool list_project(struct judge_context *ctx, const struct selectors *selectors,
                         struct index_page *page)
{
    const struct project *project = &page->project;
    struct entries listed;

    if (!project_cache_builds(ctx->op->registry->projects, ctx->txn, project, &ctx->cached))
        return false;

    struct builds builds = ctx->cached->builds;
    if (!list_view(ctx, selectors, among(ctx->arena, builds, page->among), &listed))
        return false;
    if (!project->is_hosted && !builds.count)
        return offer_fail_unknown(ctx->op->err, project->name);
    page->falls_back = project->is_hosted && project->fallback && !listed.count;
    if (page->falls_back && project->upstream && !ctx->op->is_static
        && !(build_rows_of_upstream(ctx->txn, project->name, project->upstream, &builds)
             && list_view(ctx, selectors, builds, &listed)))
        return false;
    list_files(ctx->op, listed, page);
    page->cached = ctx->op->is_static ? NULL : ctx->cached;
    return !lists_variant(listed) || variants_gather(ctx->op, builds, &page->variants);
}

bool index_project(struct op *op, const struct selectors *selectors, const char *name,
                   struct index_page *page)
{
    AUTO_TXN struct txn txn = {0};
    const char *normal = name_normalize(op->arena, name);
    const struct project *project = &page->project;
    struct judge_context ctx;

    *page = (struct index_page){.among = page->among};
    if (!judge_context_begin_for(&ctx, op, &txn, TXN_READ, normal)
        || (normal && !project_rows_find(&txn, normal, &page->project)))
        return false;
    if (!project->name)
        return offer_fail_unknown(op->err, name);
    return !offer_serves(offer_of_project(project)) || list_project(&ctx, selectors, page);
}

/* The hosted torches bear on extensions, and the upstreams on whose the name is. */
bool index_cache_validator(struct op *op, const char *name, const char **validator)
{
    AUTO_TXN struct txn txn = {0};
    const char *stamps;

    if (!txn_begin(&txn, op->registry->catalog, TXN_READ, op->arena, op->err)
        || !stamp_rows_with_upstreams(&txn, name_normalize(op->arena, name), TORCH_PROJECT,
                                      &stamps))
        return false;

    const char *all = text_format(op->arena, "%s %llu", stamps ? stamps : "",
                                  (unsigned long long)reference_generation());
    *validator = stamps ? digest_sha256(op->arena, all, strlen(all)) : "";
    return true;
}
