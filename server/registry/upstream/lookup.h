/* Makes sure that the catalog has what upstreams say of some names, before it is read. */
#pragma once

#include "registry/upstream/refresh.h"

/* The names must be normalised. One that no upstream has is no failure. This lowers
 * op->fresh_until. A first page is awaited as long as pip waits, or until a later `deadline`. */
MUST_CHECK bool lookup_projects(struct op *op, struct strings names, enum lookup_manner manner,
                                int64_t deadline);
/* For a name as it was typed. */
MUST_CHECK bool lookup_project(struct op *op, const char *name, enum lookup_manner manner);
/* For a file's URL, which outlives the rows that it was made from. Without `may_ask`, it only keeps
 * the cache from dropping them meanwhile. */
MUST_CHECK bool lookup_file(struct op *op, const char *filename, bool may_ask);

/* False if there is none that could be asked. */
MUST_CHECK bool lookup_has_upstreams(struct op *op, bool *has);

/* As upstreams_set, and reads its list at once if it has one for all projects. The names in it are
 * the ones that the admin accepts. A list that cannot be read is a warning. */
MUST_CHECK bool lookup_add_upstream(struct op *op, const char *name, json_t *fields,
                                    json_t **answer);
