/* What the fuzz targets share. Besides the sanitizers, each checks its parser's contract. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "inspect/scratch_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define DEMAND(condition) ((condition) ? (void)0 : log_fatal("%s does not hold", #condition))

/* A file in memory that holds the bytes. */
static inline int fuzz_file(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("fuzz", MFD_CLOEXEC);
    struct error err;

    DEMAND(fd >= 0 && file_write(fd, bytes, size, &err));
    return fd;
}

/* All inputs share them, so one that is not given back shows. */
static inline struct scratch_files *fuzz_scratch_files(void)
{
    static struct scratch_files files;

    if (!files.count)
        scratch_files_open(&files, "/tmp");
    return &files;
}

/* Takes the first line off the input. */
static inline const char *fuzz_take_line(struct arena *arena, const uint8_t **bytes, size_t *size)
{
    const uint8_t *end = memchr(*bytes, '\n', *size);
    size_t length = end ? (size_t)(end - *bytes) : *size;
    const char *line = text_slice(arena, (const char *)*bytes, length);

    *bytes += length + (end != NULL);
    *size -= length + (end != NULL);
    return line;
}
