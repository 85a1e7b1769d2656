/* The parts of a file that are at hand, or wanted. */
#pragma once

#include "base/json.h"
#include "inspect/binary.h"

struct extents LIST_OF(struct extent); /* ascending, and apart */

/* Joins it with those that are at most `gap` bytes away. */
void extents_add(struct arena *arena, struct extents *extents, struct extent added, uint64_t gap);

/* From the first byte of `wanted` that they lack to the last; empty if they hold it all. */
struct extent extents_lacking(struct extents extents, struct extent wanted);

static inline bool extents_hold(struct extents extents, struct extent wanted)
{
    wanted = extents_lacking(extents, wanted);
    return wanted.start == wanted.end;
}

/* A new reference. */
json_t *extents_encode(struct extents extents);
/* False unless they are few, and lie in a file of that size. */
MUST_CHECK bool extents_decode(struct arena *arena, const json_t *encoded, uint64_t size,
                               struct extents *extents);
