#include "http/gzip.h"

#include <isa-l/igzip_lib.h>

enum { SMALLEST_WORTH_IT = 1024 };

bool gzip_is_wanted(struct request *request)
{
    const char *header = request_header(request, "Accept-Encoding");

    return header && !request_header(request, "Range")
           && request_quality(request, header, "gzip") > 0;
}

void gzip_apply(struct arena *arena, struct request *request)
{
    struct response *response = &request->response;
    AUTO_ARENA struct arena scratch = {0};

    response_header(request, "Vary", "Accept-Encoding");
    if (response->size < SMALLEST_WORTH_IT || response->size > UINT32_MAX
        || !gzip_is_wanted(request))
        return;

    struct isal_zstream *stream = ARENA_NEW(&scratch, struct isal_zstream);
    char *packed = arena_resize(arena, NULL, response->size);
    isal_deflate_stateless_init(stream);
    stream->gzip_flag = IGZIP_GZIP;
    stream->end_of_stream = 1;
    stream->level = 1;
    stream->level_buf_size = ISAL_DEF_LVL1_MEDIUM;
    stream->level_buf = arena_alloc(&scratch, stream->level_buf_size);
    stream->next_in = (uint8_t *)response->body;
    stream->next_out = (uint8_t *)packed;
    stream->avail_in = stream->avail_out = (uint32_t)response->size;
    /* This fails just when the result would be no smaller. */
    if (isal_deflate_stateless(stream) != COMP_OK)
        return;
    response_header(request, "Content-Encoding", "gzip");
    response->body = packed;
    response->size = stream->total_out;
    response->etag = text_format(&request->arena, "%s-gzip", response->etag);
}
