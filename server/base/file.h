/* File descriptors, without short reads or writes. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define AUTO_FD ON_EXIT(file_close)

/* Takes bytes as they come. */
struct byte_sink {
    bool (*write)(void *context, const void *bytes, size_t size, struct error *err);
    void *context;
};

/* Closes the descriptor unless it is negative, and sets it to -1. */
void file_close(int *fd);

/* Opens a regular file for reading. */
MUST_CHECK bool file_open(const char *path, int *fd, uint64_t *size, struct error *err);

MUST_CHECK bool file_write(int fd, const void *bytes, size_t size, struct error *err);

/* False if the file has fewer bytes at that offset. */
MUST_CHECK bool file_read_at(int fd, uint64_t offset, void *bytes, size_t size);

/* Hands that range of the file to the sink. */
MUST_CHECK bool file_stream(int fd, uint64_t offset, uint64_t size, struct byte_sink sink,
                            struct error *err);

/* Writes to *fd, which must outlive it. */
struct byte_sink file_as_sink(int *fd);
struct byte_sink buffer_as_sink(struct buffer *buffer);

/* Appends all that remains to be read, refusing more than `limit` bytes. */
MUST_CHECK bool file_read_rest(int fd, size_t limit, struct buffer *out, struct error *err);

MUST_CHECK bool file_sync_folder(const char *path, struct error *err);

/* Gives a synced file its name, durably. */
MUST_CHECK bool file_rename(const char *path, const char *new_path, struct error *err);

/* Writes a whole file, which is for its owner alone if it is new. `flags` is O_EXCL or O_TRUNC. */
MUST_CHECK bool file_save(const char *path, int flags, const char *text, struct error *err);

/* Succeeds if there is no such file. */
MUST_CHECK bool file_remove(const char *path, struct error *err);

/* Creates the folder and its parents where missing, durably. */
MUST_CHECK bool file_make_folder(const char *path, struct error *err);

/* A temporary file in that folder, which is gone when it is closed. */
MUST_CHECK bool file_open_unnamed(const char *folder, int *fd, struct error *err);

const char *file_path_in(struct arena *arena, const char *folder, const char *name);

/* The size of that entry of the folder; -1 if there is none. */
int64_t file_size_in(const char *folder, const char *name);

/* A text that changes whenever the file is written or replaced; NULL if there is no such file. */
const char *file_stamp(struct arena *arena, const char *path);

/* Of an open file. */
uint64_t file_size(int fd);

/* Where this user's temporary files belong. */
const char *file_scratch_folder(void);

/* A new folder there, which goes with the arena. */
MUST_CHECK bool file_temporary_folder(struct arena *arena, const char **path, struct error *err);
