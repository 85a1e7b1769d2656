#include "registry/manage/retention.h"

#include <time.h>

#include "base/date.h"
#include "base/map.h"
#include "catalog/build_rows.h"
#include "catalog/project_rows.h"
#include "pkg/torch.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/core/judge_context.h"
#include "registry/manage/builds.h"

/* The same for all local versions of a release. NULL unless it is a released dev build. */
static const char *dev_release(struct arena *arena, const struct build *build)
{
    struct version release = version_public(&build->package.name.version);

    return release.dev && !build->stage ? version_key(arena, &release) : NULL;
}

/* Equal for wheels of which the newer serves the machines that the older does. */
static const char *machines_of(struct arena *arena, const struct package *wheel)
{
    static const char *const keys[] = {"accelerator", CUDA_KEY, ROCM_KEY,  "sass",
                                       "gfx",         "simd",   "variant", TORCH_ABI_LABEL};
    struct strings parts = {0};

    PUSH(arena, parts, filename_tags(arena, &wheel->name));
    EACH_OF(key, keys)
        if (facts_get(wheel->facts, *key))
            PUSH_FORMAT(arena, parts, "%s=%s", *key, facts_get(wheel->facts, *key));
    /* Each nightly may name another nightly of torch. */
    struct dotted minor = dotted_minor(facts_get(wheel->facts, TORCH_LABEL));
    if (minor.count)
        PUSH(arena, parts, dotted_text(arena, minor));
    return strings_join(arena, parts, " ");
}

/* A release goes whole or not at all. The newest stays, the newest that can be installed, and any
 * with the newest wheel that some machine can install. */
static bool choose(struct judge_context *ctx, struct builds builds, const char *cutoff,
                   struct builds *expired)
{
    struct arena *arena = ctx->op->arena;
    struct map kept = {.arena = arena}, served = {.arena = arena};
    bool has_newest = false, has_stable = false;
    struct entry entry;

    for (size_t i = builds.count; i--;) {
        const struct build *build = &builds.items[i];
        const char *release = dev_release(arena, build);
        if (!judge_context_enter(ctx, build, &entry))
            return false;

        /* A quarantine is no reason to delete what it holds back. */
        bool is_stable = !build->stage && !entry.offer.alarm && !entry.offer.yanked;
        bool stays = !has_newest || (is_stable && !has_stable);
        if (is_stable && build->package.name.kind == FILE_WHEEL) {
            bool *is_served = map_at(&served, machines_of(arena, &build->package), sizeof(bool));
            stays |= !*is_served;
            *is_served = true;
        }
        if (!release)
            continue;
        if (stays || strcmp(build->uploaded, cutoff) >= 0)
            map_at(&kept, release, 0);
        has_newest = true;
        has_stable |= is_stable;
    }
    *expired = (struct builds){0};
    EACH(build, builds) {
        const char *release = dev_release(arena, build);
        if (release && !map_find(&kept, release))
            PUSH(arena, *expired, *build);
    }
    return true;
}

static bool expire_project(struct op op, const char *name, bool deletes, json_t *mentions)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TXN struct txn txn = {0};
    struct project project;
    struct judge_context ctx;
    struct builds builds, expired;

    op.arena = &arena;
    if (!judge_context_begin_for(&ctx, &op, &txn, deletes ? TXN_URGENT : TXN_READ, name)
        || !project_rows_find(&txn, name, &project) || !build_rows_own(&txn, name, NULL, &builds))
        return false;

    int64_t cutoff = project.keep_dev ? time(NULL) - date_parse_span(project.keep_dev) : 0;
    if (!choose(&ctx, builds, date_at(&arena, cutoff > 0 ? cutoff : 0), &expired))
        return false;
    EACH(build, expired) {
        json_t *mention = builds_mention(build);
        json_array_append_new(mentions, mention);
        build->deleted = date_now(&arena);
        if (deletes
            && !(build_rows_update_listing(&txn, build)
                 && audit_log_add(&op, &txn, "build.expire", build->key,
                                  audit_log_pick(&op, mention, "filename"))))
            return false;
    }
    return !deletes || !expired.count || txn_commit(&txn);
}

static bool expire(struct op *op, bool deletes, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct strings names;

    if (!access_require(op, SCOPE_ADMIN, "retention") || !op_begin(op, &txn, TXN_READ)
        || !project_rows_with_retention(&txn, &names))
        return false;
    txn_end(&txn);
    *answer = json_make(op->arena, "{s[]}", "expired");
    EACH_STRING(name, names)
        if (!expire_project(*op, name, deletes, json_object_get(*answer, "expired")))
            return false;
    return true;
}

bool retention_list(struct op *op, json_t **answer)
{
    return expire(op, false, answer);
}

bool retention_apply(struct op *op, json_t **answer)
{
    return expire(op, true, answer);
}
