/* Keeps what is said of unfetched files in step with all that is known. */
#pragma once

#include "catalog/build_rows.h"
#include "catalog/upstream_file_rows.h"
#include "catalog/upstream_rows.h"
#include "inspect/predicted_facts.h"

/* Without a sibling. */
MUST_CHECK bool predictions_listing_info(struct txn *txn, const struct upstream *upstream,
                                         const struct upstream_file *file,
                                         struct listing_info *info);

/* Saves files of one project, each with its prediction. `*has_changed` is only ever set. */
MUST_CHECK bool predictions_save(struct txn *txn, const struct upstream *upstream,
                                 struct upstream_files files, bool *has_changed);
/* Saves one whose metadata has come or gone, and renews the stamp. */
MUST_CHECK bool predictions_renew(struct txn *txn, const struct upstream *upstream,
                                  struct upstream_file file);
/* The same for one that was inspected, and for those that differ only in their Python. */
MUST_CHECK bool predictions_learn(struct txn *txn, const struct upstream *upstream,
                                  const struct upstream_file *file);

/* Is it one that failed inspection, and was kept all the same? */
bool predictions_is_unread(const struct build *build);
