#include "inspect/inflater.h"

#include <isa-l/igzip_lib.h>

struct inflater {
    enum packing packing;
    inflater_source *source;
    void *context;
    bool finished;
    struct inflate_state state;
    unsigned char in[128 * KIB], out[256 * KIB];
};

struct inflater *inflater_start(struct arena *arena, enum packing packing, inflater_source *source,
                                void *context)
{
    /* Not zeroed: most members are far smaller than the buffers. */
    struct inflater *inflater = arena_resize(arena, NULL, sizeof *inflater);

    inflater->packing = packing;
    inflater->source = source;
    inflater->context = context;
    inflater->finished = false;
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = packing == PACKING_GZIP ? ISAL_GZIP : ISAL_DEFLATE;
    return inflater;
}

static bool has_input(struct inflater *inflater)
{
    struct inflate_state *state = &inflater->state;

    if (!state->avail_in) {
        state->next_in = inflater->in;
        state->avail_in = inflater->source(inflater->context, inflater->in, sizeof inflater->in);
    }
    return state->avail_in > 0;
}

/* A gzip file may hold several streams in a row, and padding after the last. */
static bool start_next_stream(struct inflater *inflater)
{
    enum { GZIP_FIRST_BYTE = 0x1F };

    if (inflater->packing != PACKING_GZIP || !has_input(inflater)
        || *inflater->state.next_in != GZIP_FIRST_BYTE)
        return false;
    isal_inflate_reset(&inflater->state);
    return true;
}

bool inflater_next(struct inflater *inflater, struct chunk *chunk)
{
    struct inflate_state *state = &inflater->state;

    *chunk = (struct chunk){.bytes = inflater->out};
    if (inflater->packing == PACKING_STORED) {
        chunk->size = inflater->source(inflater->context, inflater->out, sizeof inflater->out);
        return true;
    }
    state->next_out = inflater->out;
    state->avail_out = sizeof inflater->out;
    while (state->avail_out && !inflater->finished) {
        bool starved = !has_input(inflater);
        uint32_t room = state->avail_out;
        if (isal_inflate(state) != ISAL_DECOMP_OK)
            return false;
        chunk->size = sizeof inflater->out - state->avail_out;
        if (state->block_state == ISAL_BLOCK_FINISH)
            inflater->finished = !start_next_stream(inflater);
        else if (starved && state->avail_out == room)
            return false;
    }
    return true;
}
