/* Brings the files of a backup's folder up to date. */
#pragma once

#include "registry/maintenance/backup.h"

/* `op` is on the backup's new catalog. `*unwanted` gets the copies that can go once that is in
 * place, and lives in `arena`. */
MUST_CHECK bool backup_files_update(struct op *op, struct backup_request request,
                                    const struct blob_store *files, struct report *report,
                                    struct arena *arena, struct strings *unwanted);
