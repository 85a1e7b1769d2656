/* The builds that pip could take in place of one, when it is asked for that one's version. */
#pragma once

#include "registry/core/snapshot.h"

/* Finding a view costs a judgement of each rival. Past this many, the file's URL has to do. */
enum { RIVALS_MAX = 64 };

/* In the catalog's order, with the build itself; or none, if there are too many. They last until a
 * build of another release is asked about, so ask release by release. */
MUST_CHECK bool rivals_find(struct snapshot *snapshot, struct arena *scratch,
                            const struct build *build, struct builds *rivals);
