/* Removing the files that nothing needs. */
#pragma once

#include "registry/maintenance/inventory.h"

struct gc_request {
    bool orphans; /* also those that the catalog knows nothing of */
    bool dry_run;
};

/* *orphans_kept counts the unknown files that stay. */
MUST_CHECK bool gc_collect(struct op *op, struct gc_request request, struct report *report,
                           size_t *orphans_kept);
