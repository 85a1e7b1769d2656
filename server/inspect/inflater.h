/* Streaming decompression, by ISA-L. */
#pragma once

#include "base/text.h"

enum packing { PACKING_STORED, PACKING_DEFLATE, PACKING_GZIP };

struct chunk {
    const unsigned char *bytes;
    size_t size;
};

static inline bool chunk_starts(struct chunk chunk, const char *magic)
{
    return chunk.size >= strlen(magic) && memcmp(chunk.bytes, magic, strlen(magic)) == 0;
}

/* Gives the next packed bytes, and their number; 0 at the end. */
typedef size_t inflater_source(void *context, void *bytes, size_t size);

struct inflater *inflater_start(struct arena *arena, enum packing packing, inflater_source *source,
                                void *context);

/* The next bytes, valid until the next call; none at the end. Only the last chunk can be shorter
 * than 256 KiB. False if the stream is damaged or cut short; the chunk then has what came first. */
MUST_CHECK bool inflater_next(struct inflater *inflater, struct chunk *chunk);
