#include "registry/index/left_out.h"

#include "registry/index/view.h"

enum { MAX_FILES = 2000, MAX_REASONS = 100 };

struct group {
    const char *reason;
    struct strings versions;
};

bool left_out_describe(struct judge_context *ctx, const struct selectors *view,
                       struct entries judged, json_t **groups)
{
    struct arena *arena = ctx->op->arena;
    struct LIST_OF(struct group) found = {0};
    struct map places = {.arena = arena};
    size_t files = 0;

    for (size_t i = judged.count; i-- && files < MAX_FILES && found.count < MAX_REASONS;) {
        const struct entry *entry = &judged.items[i];
        const char *reason;
        /* Nobody misses the files for other Pythons and systems. */
        if (view_admits(entry)
            || (entry->fit.verdict == VERDICT_NO && !fit_fails_on_gpu(&entry->fit)))
            continue;
        files++;
        if (!view_objection(ctx, view, entry, &reason))
            return false;

        size_t *place = map_at(&places, reason, sizeof *place);
        if (!*place) {
            PUSH(arena, found, {.reason = reason});
            *place = found.count;
        }
        if (found.items)
            strings_add(arena, &found.items[*place - 1].versions,
                        version_text(arena, &entry->build->package.name.version));
    }
    *groups = json_make(arena, "[]");
    EACH(group, found)
        json_push(*groups, "{ss so}", "versions", strings_join(arena, group->versions, ", "),
                  "reason", message_json(ctx->op->language, group->reason));
    return true;
}
