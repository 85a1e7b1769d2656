/* Named views: selectors under a name, so that a team keeps one URL while its machines change. */
#pragma once

#include "registry/core/registry.h"

MUST_CHECK bool views_list(struct op *op, json_t **answer);
MUST_CHECK bool views_show(struct op *op, const char *name, json_t **answer);

/* Makes or replaces it. `fields` has "selectors", written as in an index's path. */
MUST_CHECK bool views_set(struct op *op, const char *name, json_t *fields, json_t **answer);

MUST_CHECK bool views_remove(struct op *op, const char *name, json_t **answer);
