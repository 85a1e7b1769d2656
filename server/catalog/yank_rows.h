/* Who yanked a build, going by the log. */
#pragma once

#include "catalog/build_rows.h"

/* False for a publisher's yank, and for a build that is not yanked. */
MUST_CHECK bool yank_rows_is_admins(struct txn *txn, const struct build *build, bool *is_admins);
