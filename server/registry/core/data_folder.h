/* What a data folder holds, and who is using it. */
#pragma once

#include "blob/blob.h"

#define DATA_FOLDER_CATALOG "catalog.sqlite"
/* Not the name of a live catalog, so that no server can be started on a backup and change it. */
#define BACKUP_CATALOG "backup.sqlite"

/* Has it ever been a repository or a backup? If so, a missing catalog is a lost one. */
bool data_folder_was_used(const char *folder);

/* Marks it as in use by this process, until the arena is released. */
void data_folder_occupy(struct arena *arena, const char *folder);

/* Fails, naming the process, if one has done that. */
MUST_CHECK bool data_folder_check_vacant(const char *folder, struct error *err);

/* Fails unless the folder holds a backup. */
MUST_CHECK bool data_folder_open_backup(struct arena *arena, const char *folder,
                                        struct blob_store **files, struct error *err);
