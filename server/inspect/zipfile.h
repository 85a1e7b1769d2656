/* A zip archive, by libzip. Several threads may read members at once. */
#pragma once

#include "base/file.h"
#include "base/text.h"

struct member {
    const char *path;
    uint64_t index, size;
    uint32_t crc;
    bool deflated;
};

struct zipfile {
    struct member *items; /* sorted by path */
    size_t count;
    uint64_t expanded_size;
    struct zipfile_reader *reader;
};

/* Checks the structure, the paths and the limits. The arena closes the archive, but not `fd`. */
MUST_CHECK bool zipfile_open(struct arena *arena, int fd, uint64_t size, struct zipfile *zipfile,
                             struct error *err);

/* NULL if there is none. */
const struct member *zipfile_find(const struct zipfile *zipfile, const char *path);

/* Checks a member against its CRC and its declared size. The sink, unless it is all zeros, gets
 * each chunk, and never more than that size in all. */
MUST_CHECK bool zipfile_unpack(const struct zipfile *zipfile, const struct member *member,
                               struct byte_sink sink, struct error *err);

/* Appends the whole member, refusing one of more than `limit` bytes. */
MUST_CHECK bool zipfile_unpack_whole(const struct zipfile *zipfile, const struct member *member,
                                     size_t limit, struct buffer *out, struct error *err);
