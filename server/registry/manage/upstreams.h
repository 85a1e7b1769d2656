/* Adding, listing and removing upstreams. */
#pragma once

#include "base/json.h"
#include "registry/core/registry.h"

MUST_CHECK bool upstreams_list(struct op *op, json_t **answer);
MUST_CHECK bool upstreams_show(struct op *op, const char *name, json_t **answer);
/* Adds it, or replaces its settings. docs/reference/upstreams.md describes the fields. */
MUST_CHECK bool upstreams_set(struct op *op, const char *name, json_t *fields, json_t **answer);
/* What is stored of it stays, and so does its hold on the names that it served. */
MUST_CHECK bool upstreams_remove(struct op *op, const char *name, json_t **answer);
/* For a server that starts: gives the default upstream these fields or, with NULL, lays it to rest.
 */
MUST_CHECK bool upstreams_set_default(struct op *op, json_t *fields);

struct upstreams_health {
    int64_t active, failing;
};
MUST_CHECK bool upstreams_health(struct op *op, struct upstreams_health *health);
