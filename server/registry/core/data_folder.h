/* What a data folder holds, and who is using it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define DATA_FOLDER_CATALOG "catalog.sqlite"

/* Has it ever been a repository or a backup? If so, a missing catalog is a lost one. */
bool data_folder_was_used(const char *folder);

/* Marks it as in use by this process, until the arena is released. */
void data_folder_occupy(struct arena *arena, const char *folder);

/* Fails, naming the process, if one has done that. */
MUST_CHECK bool data_folder_check_vacant(const char *folder, struct error *err);
