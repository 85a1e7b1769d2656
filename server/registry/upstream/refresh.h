/* The errand that reads an upstream's pages of one project, or its list of all, and stores them. */
#pragma once

#include "catalog/upstream_rows.h"
#include "registry/upstream/errands.h"

/* What upstream_rows_pages calls the page that has this project. */
const char *refresh_subject(const struct upstream *upstream, const char *project);

/* The last two trust no ETag. */
enum refresh_manner { REFRESH_USUAL, REFRESH_FORCED, REFRESH_SYNC };

/* It fails as ERROR_NOT_FOUND for a name that is known neither there nor here. */
struct errand_order refresh_order(struct arena *arena, const struct upstream *upstream,
                                  const char *project, enum refresh_manner manner);
