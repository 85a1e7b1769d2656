/* Keeps what is said of unfetched files in step with all that is known. */
#pragma once

#include "catalog/build_rows.h"
#include "catalog/upstream_file_rows.h"
#include "catalog/upstream_rows.h"
#include "inspect/forecast.h"

/* Without a sibling. */
struct clues forecasts_clues(struct arena *arena, const struct upstream *upstream,
                             const struct upstream_file *file);

/* Saves files of one project, each with its forecast. `builds` has, for each, its build or NULL.
 * `*has_changed` is only ever set. */
MUST_CHECK bool forecasts_save(struct txn *txn, const struct upstream *upstream,
                               struct upstream_files files, struct build *const *builds,
                               bool *has_changed);
/* Saves one of which more was learnt, and renews the others of its release, and the stamp. */
MUST_CHECK bool forecasts_learn(struct txn *txn, const struct upstream *upstream,
                                const struct upstream_file *file);

/* Is it one that failed inspection, and was kept all the same? */
bool forecasts_is_unread(const struct build *build);
