#include "registry/care/backup_folder.h"

#include "base/file.h"

bool backup_folder_open(struct arena *arena, const char *folder, struct blob_store **files,
                        struct error *err)
{
    if (file_size_in(folder, BACKUP_CATALOG) < 0)
        return FAIL(err, ERROR_NOT_FOUND,
                    "there is no finished backup in %s; name the folder that 'wheelyard backup' "
                    "wrote",
                    folder);
    return blob_store_open(arena, folder, files, err);
}
