#include "registry/manage/retention.h"

#include <string.h>
#include <time.h>

#include "base/date.h"
#include "base/map.h"
#include "catalog/build_rows.h"
#include "catalog/project_rows.h"
#include "registry/core/access.h"
#include "registry/core/history.h"
#include "registry/manage/builds.h"

/* The same for all local versions of a release. NULL unless it is a released dev build. */
static const char *dev_release(struct arena *arena, const struct build *build)
{
    struct version release = version_public(&build->package.name.version);

    return release.dev && !build->stage ? version_key(arena, &release) : NULL;
}

/* A release goes whole or not at all. The newest stays, and so does the newest that is not yanked.
 */
static struct builds choose(struct arena *arena, struct builds builds, const char *cutoff)
{
    const char *newest = "", *newest_offered = "";
    struct map kept = {.arena = arena};
    struct builds expired = {0};

    EACH(build, builds) {
        const char *release = dev_release(arena, build);
        if (release && strcmp(build->uploaded, cutoff) >= 0)
            map_at(&kept, release, 0);
        newest = release ? release : newest;
        newest_offered = release && !build->yanked ? release : newest_offered;
    }
    map_at(&kept, newest, 0);
    map_at(&kept, newest_offered, 0);
    EACH(build, builds) {
        const char *release = dev_release(arena, build);
        if (release && !map_find(&kept, release))
            PUSH(arena, expired, *build);
    }
    return expired;
}

static bool expire_project(struct op op, const char *name, bool deletes, json_t *mentions)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_TXN struct txn txn = {0};
    struct project project;
    struct builds builds;

    op.arena = &arena;
    if (!op_begin(&op, &txn, deletes ? TXN_URGENT : TXN_READ)
        || !project_rows_find(&txn, name, &project) || !build_rows_own(&txn, name, NULL, &builds))
        return false;

    int64_t cutoff = project.keep_dev ? time(NULL) - date_parse_span(project.keep_dev) : 0;
    struct builds expired = choose(&arena, builds, date_at(&arena, cutoff > 0 ? cutoff : 0));
    EACH(build, expired) {
        json_t *mention = builds_mention(build);
        json_array_append_new(mentions, mention);
        build->deleted = date_now(&arena);
        if (deletes
            && !(build_rows_update_listing(&txn, build)
                 && history_add(&op, &txn, "build.expire", build->sha256,
                                history_pick(&op, mention, "filename"))))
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
    *answer = json_keep(op->arena, json_pack("{s[]}", "expired"));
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
