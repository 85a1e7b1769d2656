/* Finding damage. */
#pragma once

#include "registry/maintenance/inventory.h"

struct check_request {
    bool quick;         /* compare sizes, and read no file */
    const char *backup; /* a folder to repair files from; or NULL */
};

/* Damage and suspect advisories are told and counted, and are no failure. */
MUST_CHECK bool check_repository(struct op *op, struct check_request request,
                                 struct report *report);

/* Only the database. */
MUST_CHECK bool check_catalog(struct op *op, struct report *report);
