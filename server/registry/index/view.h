/* Which of a project's builds a view lists. docs/reference/installing.md gives the reason for each
 * rule. */
#pragma once

#include "registry/core/judge_context.h"

/* If so, the view lists this build or another of its release. */
static inline bool view_admits(const struct entry *entry)
{
    return entry->fit.verdict != VERDICT_NO && entry->offer.is_listed;
}

/* `builds` must be of one project, come from the catalog, be in order of version, and with each
 * build hold all others of its version and tags. */
MUST_CHECK bool view_list(struct judge_context *ctx, struct arena *arena,
                          const struct selectors *selectors, struct builds builds,
                          struct entries *listed);

/* Its two halves: an entry for each build, and those of them that are listed. */
MUST_CHECK bool view_judge(struct judge_context *ctx, struct arena *arena,
                           const struct selectors *selectors, struct builds builds,
                           struct entries *judged);
struct entries view_choose(struct arena *arena, const struct selectors *selectors,
                           struct entries judged);

/* Why a judged entry is not admitted, as a message in the context's arena. */
MUST_CHECK bool view_objection(struct judge_context *ctx, const struct selectors *selectors,
                               const struct entry *entry, const char **objection);
