/* A copy of a binary that passes by once, since its tables point backwards. Writing all of a large
 * one would take a quarter of an inspection, so this keeps its two ends and, in between, what its
 * reader turns out to ask for. */
#pragma once

#include "inspect/binary.h"
#include "inspect/inflater.h"

struct spool {
    struct arena *arena;
    struct binary_copy copy;
    uint64_t at;     /* of the next chunk */
    uint64_t edge;   /* this much of each end is kept */
    uint64_t wanted; /* the next offset in between that the reader needs */
    int trials;
};

/* It writes over the borrowed file. With `whole`, every byte is kept. */
struct spool spool_begin(struct arena *arena, int fd, uint64_t size, bool whole);

/* A byte_sink for a struct spool. */
MUST_CHECK bool spool_add(void *context, const void *bytes, size_t size, struct error *err);
