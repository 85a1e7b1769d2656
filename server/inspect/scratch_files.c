#include "inspect/scratch_files.h"

#include <unistd.h>

#include "base/file.h"
#include "inspect/workers.h"

void scratch_files_open(struct scratch_files *files, const char *folder)
{
    *files = (struct scratch_files){0};
    error_set(&files->failure, ERROR_INTERNAL, "no temporary file is free");
    while (files->count <= workers_count()
           && file_open_unnamed(folder, &files->items[files->count].fd, &files->failure))
        files->count++;
}

static void give_back(void *context)
{
    struct scratch_file *file = context;

    /* One that cannot be emptied is not lent again. */
    file->lent = ftruncate(file->fd, 0) != 0 || lseek(file->fd, 0, SEEK_SET) != 0;
}

bool scratch_files_borrow(struct scratch_files *files, struct arena *arena, int *fd,
                          struct error *err)
{
    EACH(file, *files)
        if (!atomic_exchange(&file->lent, true)) {
            arena_defer(arena, give_back, file);
            *fd = file->fd;
            return true;
        }
    return FAIL(err, files->failure.kind, "%s", files->failure.message);
}
