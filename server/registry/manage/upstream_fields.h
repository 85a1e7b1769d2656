/* An upstream's settings, as the API takes and shows them. */
#pragma once

#include "catalog/upstream_rows.h"
#include "registry/core/registry.h"

/* Sets all but its id, name and state. */
MUST_CHECK bool upstream_fields_read(struct op *op, json_t *fields, struct upstream *upstream);
/* The op's arena owns the result. */
json_t *upstream_fields_describe(struct op *op, const struct upstream *upstream);
