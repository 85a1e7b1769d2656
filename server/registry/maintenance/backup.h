/* Backups: a folder with a copy of the catalog, and the files that it wants. */
#pragma once

#include "registry/maintenance/inventory.h"

struct backup_request {
    const char *folder;
    bool verify;     /* hash all the files that the folder has already, changed or not */
    bool prune;      /* remove all that are no longer wanted, not only cached ones */
    bool with_cache; /* also take the cached files that can be fetched again */
};

/* The folder's catalog is replaced last and at once, so an earlier backup stays whole until then.
 * In both directions a damaged file is told and counted, and is no failure. */
MUST_CHECK bool backup_make(struct op *op, struct backup_request request, struct report *report);

/* Makes a repository in `data`, where there must be none. Its files are on the disk. */
MUST_CHECK bool backup_restore(const char *folder, const char *data, struct report *report,
                               struct error *err);
