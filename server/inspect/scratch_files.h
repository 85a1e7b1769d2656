/* Temporary files that are made beforehand and reused, since the sandbox lets none be opened. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/error.h"
#include "inspect/limits.h"

struct scratch_files {
    struct scratch_file {
        int fd;
        atomic_bool lent;
    } items[LIMIT_THREADS + 1]; /* one for each worker, and one for a bundle's contents */
    size_t count;
    struct error failure; /* why there are no more */
};

/* They last as long as the process. A failure is told only to whoever then lacks a file. */
void scratch_files_open(struct scratch_files *files, const char *folder);

/* Lends an empty file until the arena is released. */
MUST_CHECK bool scratch_files_borrow(struct scratch_files *files, struct arena *arena, int *fd,
                                     struct error *err);
