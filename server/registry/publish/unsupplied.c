#include "registry/publish/unsupplied.h"

#include "registry/describe/supply.h"

static bool keep_if_earlier(void *context, UNUSED struct arena *scratch, const struct build *build,
                            bool *keep)
{
    const struct filename *later = context, *name = &build->package.name;

    *keep = version_compare(&name->version, &later->version) < 0
            && platform_tags_overlap(name->platform, later->platform)
            && facts_get(build->package.facts, "needs");
    return true;
}

bool unsupplied_warn(struct judge_context *ctx, const struct build *build)
{
    struct arena *arena = ctx->op->arena;
    struct filename name = build->package.name;
    struct build_scan scan = {
        .project = name.project, .limit = 1, .filter = keep_if_earlier, .context = &name};
    struct builds previous;

    if (!judge_context_load_bundles(ctx))
        return false;
    struct strings missing = supply_for(arena, ctx, &build->package, name.project).missing;
    if (!missing.count)
        return true;
    op_warn(ctx->op, text_format(arena,
                                 "It needs %s, which no bundle supplies; its users must have "
                                 "that already, or add a bundle",
                                 strings_join(arena, missing, ", ")));
    if (!build_rows_scan(ctx->txn, &scan, &previous))
        return false;
    EACH(before, previous) {
        struct strings was_missing = supply_for(arena, ctx, &before->package, name.project).missing;
        EACH_STRING(library, missing)
            if (!strings_contain(was_missing, library))
                op_warn(ctx->op,
                        text_format(arena, "The previous release, %s, did not need %s",
                                    version_text(arena, &before->package.name.version), library));
    }
    return true;
}
