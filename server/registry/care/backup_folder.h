/* A backup's folder, as far as others than backup.c need it. */
#pragma once

#include "blob/blob.h"

/* Not the name of a live catalog, so that no server can be started on a backup and change it. */
#define BACKUP_CATALOG "backup.sqlite"

/* Fails unless the folder holds a backup. */
MUST_CHECK bool backup_folder_open(struct arena *arena, const char *folder,
                                   struct blob_store **files, struct error *err);
