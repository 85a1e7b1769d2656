#include "http/conditional.h"

#include <inttypes.h>

static bool client_has(struct request *request, const char *etag)
{
    const char *header = request_header(request, "If-None-Match");

    return header && (text_equal(header, "*") || strstr(header, etag));
}

/* Reads "A-B", "A-" or "-N" as the bytes from `first` up to `end`. Anything else, several ranges
 * included, is to be ignored. */
static bool parse_range(struct arena *arena, const char *header, uint64_t size, uint64_t *first,
                        uint64_t *end)
{
    const char *range = text_after(header, "bytes=");
    struct strings bounds = text_fields(arena, range ? range : "", '-');
    int64_t from, to = INT64_MAX;

    if (bounds.count != 2 || (*bounds.items[1] && !text_to_number(bounds.items[1], &to)))
        return false;
    *end = size;
    if (!*bounds.items[0]) {
        *first = (uint64_t)to < size ? size - (uint64_t)to : 0;
        return *bounds.items[1];
    }
    if (!text_to_number(bounds.items[0], &from) || to < from)
        return false;
    *first = (uint64_t)from;
    *end = (uint64_t)to < size ? (uint64_t)to + 1 : size;
    return true;
}

bool conditional_range(struct request *request, uint64_t size, uint64_t *first, uint64_t *end)
{
    const char *range = request_header(request, "Range");

    return range && text_equal(request->method, "GET")
           && parse_range(&request->arena, range, size, first, end);
}

static const char *quoted_etag(struct arena *arena, const struct response *response)
{
    return text_format(arena, "\"%s\"", response->etag);
}

bool conditional_is_asked(const struct request *request)
{
    return request_header(request, "If-None-Match") || request_header(request, "Range");
}

void conditional_add_headers(struct arena *arena, struct response *response)
{
    /* ISA-L now and then packs the same text into other bytes, so that tag is a weak one. */
    const char *weakness = pairs_get(response->headers, "Content-Encoding") ? "W/" : "";

    pairs_add(arena, &response->headers, "ETag",
              text_format(arena, "%s%s", weakness, quoted_etag(arena, response)));
    pairs_add(arena, &response->headers, "Accept-Ranges", "bytes");
}

bool conditional_apply(struct request *request)
{
    struct arena *arena = &request->arena;
    struct response *response = &request->response;
    const char *etag = quoted_etag(arena, response);
    const char *if_range = request_header(request, "If-Range");
    uint64_t first, end;

    conditional_add_headers(arena, response);
    if (client_has(request, etag)) {
        response->status = 304;
        return true;
    }
    if ((if_range && !text_equal(if_range, etag))
        || !conditional_range(request, response->size, &first, &end))
        return true;
    if (first >= end) {
        response->headers = (struct pairs){0};
        response_header(request, "Content-Range",
                        text_format(arena, "bytes */%" PRIu64, response->size));
        return FAIL(&request->err, ERROR_RANGE,
                    "the range starts past the end, which is at byte %" PRIu64, response->size);
    }
    response_header(request, "Content-Range",
                    text_format(arena, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, first, end - 1,
                                response->size));
    response->status = 206;
    response->offset += first;
    response->size = end - first;
    return true;
}
