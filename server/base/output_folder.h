/* A folder that is kept in step with what a program writes, run after run.
 *
 * A file appears whole, and one that is unchanged is left alone. The folder lists what was written
 * there, and nothing else is ever replaced or removed. Paths are relative; no link is followed. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct output_folder;

struct output_counts {
    size_t written, unchanged, removed;
};

/* Creates it if missing, and locks it until the arena is released. */
MUST_CHECK bool output_folder_open(struct arena *arena, const char *path,
                                   struct output_folder **folder, struct error *err);

MUST_CHECK bool output_folder_put(struct output_folder *folder, const char *path, const void *bytes,
                                  size_t size, struct error *err);

/* For a path whose contents never change: keeps an earlier run's file, if it has that size and was
 * not modified since. */
bool output_folder_keep(struct output_folder *folder, const char *path, uint64_t size);

/* Bytes of an open file, and the hash that they must have. */
struct file_part {
    int fd;
    uint64_t start, size;
    const char *sha256;
};

MUST_CHECK bool output_folder_copy(struct output_folder *folder, const char *path,
                                   struct file_part part, struct error *err);

/* Removes what earlier runs wrote and this one did not. */
MUST_CHECK bool output_folder_finish(struct output_folder *folder, struct output_counts *counts,
                                     struct error *err);
