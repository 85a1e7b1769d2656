#include "http/head.h"

#include <microhttpd.h>
#include <strings.h>

#include "base/message.h"
#include "base/url.h"

static enum MHD_Result add_parameter(void *context, UNUSED enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    struct request *request = context;
    struct pair pair = {url_decode(&request->arena, key),
                        url_decode(&request->arena, value ? value : "")};

    if (!pair.key || !pair.value)
        error_set(&request->err, ERROR_INVALID,
                  "the query has a control character or is not UTF-8");
    else if (*pair.key)
        PUSH(&request->arena, request->query, pair);
    return MHD_YES;
}

static enum MHD_Result check_framing(void *context, UNUSED enum MHD_ValueKind kind, const char *key,
                                     const char *value)
{
    struct request *request = context;

    if (strcasecmp(key, "Content-Length") == 0
        && (!text_equal(value, request_header(request, key))
            || request_header(request, "Transfer-Encoding")))
        error_set(&request->err, ERROR_INVALID, "the headers disagree about the body's length");
    return MHD_YES;
}

/* The path is split before it is decoded, so that %2F stays inside its segment. */
bool head_parse(struct request *request, const char *path)
{
    if (*path != '/')
        return FAIL(&request->err, ERROR_INVALID, "the path must start with a slash");
    request->path = text_split(&request->arena, path, "/");
    if (text_ends(path, "/"))
        PUSH(&request->arena, request->path, "");
    EACH(segment, request->path)
        *segment = url_decode(&request->arena, *segment);
    if (strings_contain(request->path, NULL)) {
        request->path.count = 0;
        return FAIL_SAYING(&request->err, ERROR_INVALID, "refusal.path-text");
    }
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_parameter, request);
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, check_framing, request);
    return request->err.kind == ERROR_NONE;
}

uint64_t head_body_size(const struct request *request)
{
    const char *length = request_header(request, "Content-Length");

    return length ? strtoull(length, NULL, 10) : 0;
}

bool head_announces_body(const struct request *request)
{
    return head_body_size(request) || request_header(request, "Transfer-Encoding");
}

struct reading {
    struct arena *arena;
    struct pairs typed;
};

/* The library leaves escapes as they are, so each space that it gives was a plus. */
static enum MHD_Result add_as_typed(void *context, UNUSED enum MHD_ValueKind kind, const char *key,
                                    const char *value)
{
    struct reading *reading = context;
    struct arena *arena = reading->arena;
    struct pair pair = {url_decode(arena, key),
                        url_decode(arena, text_replace(arena, value ? value : "", " ", "%2B"))};

    if (pair.key && pair.value && *pair.key)
        PUSH(arena, reading->typed, pair);
    return MHD_YES;
}

struct pairs head_query_as_typed(struct request *request)
{
    struct reading reading = {.arena = &request->arena};

    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_as_typed, &reading);
    return reading.typed;
}
