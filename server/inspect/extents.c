#include "inspect/extents.h"

enum { MAX_EXTENTS = 256 };

void extents_add(struct arena *arena, struct extents *extents, struct extent added, uint64_t gap)
{
    size_t kept = 0, place = 0;

    if (added.start >= added.end)
        return;
    EACH(known, *extents) {
        if (known->end + gap < added.start || added.end + gap < known->start) {
            place += known->end < added.start;
            extents->items[kept++] = *known;
            continue;
        }
        if (known->start < added.start)
            added.start = known->start;
        if (known->end > added.end)
            added.end = known->end;
    }
    if (kept == extents->count)
        PUSH(arena, *extents, added);
    memmove(extents->items + place + 1, extents->items + place, (kept - place) * sizeof added);
    extents->items[place] = added;
    extents->count = kept + 1;
}

struct extent extents_lacking(struct extents extents, struct extent wanted)
{
    EACH(held, extents) {
        if (held->start <= wanted.start && wanted.start < held->end)
            wanted.start = held->end;
        if (held->start < wanted.end && wanted.end <= held->end)
            wanted.end = held->start;
    }
    return wanted.start < wanted.end ? wanted : (struct extent){0};
}

json_t *extents_encode(struct extents extents)
{
    json_t *encoded = json_array();

    EACH(extent, extents)
        json_push(encoded, "[II]", (json_int_t)extent->start, (json_int_t)extent->end);
    return encoded;
}

bool extents_decode(struct arena *arena, const json_t *encoded, uint64_t size,
                    struct extents *extents)
{
    *extents = (struct extents){0};
    if (json_array_size(encoded) > MAX_EXTENTS)
        return false;
    EACH_JSON(pair, encoded) {
        struct extent extent = {(uint64_t)json_integer_value(json_array_get(pair, 0)),
                                (uint64_t)json_integer_value(json_array_get(pair, 1))};
        if (extent.start >= extent.end || extent.end > size)
            return false;
        extents_add(arena, extents, extent, 0);
    }
    return true;
}
