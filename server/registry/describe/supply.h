/* Who supplies the libraries that a build needs. It is worked out whenever it is asked for, so the
 * order of uploads does not matter. */
#pragma once

#include "base/map.h"
#include "catalog/bundle_rows.h"

struct supply {
    struct bundles bundles;
    struct strings missing;
};

/* All bundles, and what has been asked of them. */
struct shelf {
    struct bundles bundles;
    struct map holders, suppliers;
};

/* `all` is as bundle_rows_all gives it. The arena owns the shelf. */
struct shelf *supply_shelf(struct arena *arena, struct bundles all);

struct supply supply_for(struct arena *arena, struct shelf *shelf, const struct package *package,
                         const char *project);

/* Those with a library that a loader finds under this name, for any platform. */
struct bundles supply_holders(struct arena *arena, struct shelf *shelf, const char *name);

/* Is `one` a later version of `other`? */
bool supply_supersedes(const struct bundle *one, const struct bundle *other);
