#include "registry/core/data_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

bool data_folder_was_used(const char *folder)
{
    /* An empty files/ alone may be a volume that was mounted there beforehand. */
    return blob_folder_has_files(folder)
           || (file_size_in(folder, "files") >= 0 && file_size_in(folder, "tmp") >= 0);
}

static void vacate(void *fd)
{
    file_close(fd);
}

/* The lock is on the folder, so it needs no room and stays when the catalog is moved away. Its
 * offset names the process. Where locks fail, the catalog's own check still refuses writes. */
void data_folder_occupy(struct arena *arena, const char *folder)
{
    int *fd = ARENA_NEW(arena, int);

    *fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    arena_defer(arena, vacate, fd);
    fcntl(*fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = getpid(), .l_len = 1});
}

bool data_folder_check_vacant(const char *folder, struct error *err)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK};

    return fd < 0 || fcntl(fd, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK
           || FAIL(err, ERROR_CONFLICT,
                   "%s holds a repository that a running server or command is using, process %lld; "
                   "stop it first",
                   folder, (long long)lock.l_start);
}

bool data_folder_open_backup(struct arena *arena, const char *folder, struct blob_store **files,
                             struct error *err)
{
    if (file_size_in(folder, BACKUP_CATALOG) < 0)
        return FAIL(err, ERROR_NOT_FOUND,
                    "there is no finished backup in %s; name the folder that 'wheelyard backup' "
                    "wrote",
                    folder);
    return blob_store_open(arena, folder, files, err);
}
