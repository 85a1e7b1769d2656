/* How fresh and how sound the catalog is. */
#pragma once

#include "registry/core/registry.h"

/* Seconds since its last change or heartbeat. Fails if the catalog cannot be read. */
MUST_CHECK bool health_catalog_age(struct op *op, int64_t *seconds);

/* Fails once the catalog is known to be damaged, or to have left its place. */
MUST_CHECK bool health_check(struct op *op);

/* Tells replicas that the writer is alive, though nothing has changed. */
MUST_CHECK bool health_beat(struct op *op);
