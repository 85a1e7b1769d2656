#include "http/query.h"

#include <microhttpd.h>

#include "base/url.h"

struct reading {
    struct arena *arena;
    struct pairs typed;
};

/* The library leaves escapes as they are, so each space that it gives was a plus. */
static enum MHD_Result add_parameter(void *context, enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    struct reading *reading = context;
    struct arena *arena = reading->arena;
    struct pair pair = {url_decode(arena, key),
                        url_decode(arena, text_replace(arena, value ? value : "", " ", "%2B"))};

    (void)kind;
    if (pair.key && pair.value && *pair.key)
        PUSH(arena, reading->typed, pair);
    return MHD_YES;
}

struct pairs query_as_typed(struct request *request)
{
    struct reading reading = {.arena = &request->arena};

    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter, &reading);
    return reading.typed;
}
