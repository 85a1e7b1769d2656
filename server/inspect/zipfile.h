/* A zip archive, by libzip. Several threads may read members at once. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "inspect/inflater.h"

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

typedef bool zipfile_sink(void *context, struct chunk chunk, struct error *err);

/* Checks a member against its CRC and its declared size. The sink, unless NULL, gets each chunk,
 * and never more than that size in all. */
MUST_CHECK bool zipfile_unpack(const struct zipfile *zipfile, const struct member *member,
                               zipfile_sink *sink, void *context, struct error *err);

/* Appends the whole member, refusing one of more than `limit` bytes. */
MUST_CHECK bool zipfile_unpack_whole(const struct zipfile *zipfile, const struct member *member,
                                     size_t limit, struct buffer *out, struct error *err);
