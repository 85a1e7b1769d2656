/* Moving a repository's files from its disk into a bucket. */
#pragma once

#include "registry/maintenance/inventory.h"

/* Goes on where an earlier run stopped. The repository turns to the bucket only when every file is
 * there, and the files on the disk stay. */
MUST_CHECK bool move_to_bucket(struct op *op, struct report *report);
