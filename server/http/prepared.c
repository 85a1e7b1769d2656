#include "http/prepared.h"

#include <fcntl.h>
#include <microhttpd.h>
#include <sys/mman.h>

#include "base/file.h"
#include "http/conditional.h"
#include "http/descriptors.h"
#include "http/reply.h"

/* From this size on, sendfile from a file in memory costs less than copying to the socket. */
#define SMALLEST_IN_FILE (16 * KIB)

struct prepared {
    struct response parts; /* its descriptor is the reply's */
    struct MHD_Response *reply;
};

static _Atomic int64_t open_files;

/* -1 if that fails, or if pages have all the descriptors that they may. */
static int copy_to_memory_file(const struct response *response)
{
    int fd =
        ++open_files <= descriptors_shares().cached_pages ? memfd_create("page", MFD_CLOEXEC) : -1;
    struct error ignored;

    if (fd >= 0 && !file_write(fd, response->body, response->size, &ignored))
        file_close(&fd);
    open_files -= fd < 0;
    return fd;
}

static void destroy(void *object)
{
    struct prepared *prepared = object;

    open_files -= prepared->parts.fd >= 0;
    if (prepared->reply)
        MHD_destroy_response(prepared->reply);
    else
        file_close(&prepared->parts.fd);
}

/* The copy has a list of headers of its own. */
static struct response copy_parts(struct arena *arena, const struct response *parts)
{
    struct response copy = {
        .etag = parts->etag, .body = parts->body, .size = parts->size, .fd = parts->fd};

    PUSH_ALL(arena, copy.headers, parts->headers);
    return copy;
}

static struct MHD_Response *make_reply(const struct response *parts)
{
    AUTO_ARENA struct arena scratch = {0};
    struct response whole = copy_parts(&scratch, parts);
    struct MHD_Response *reply = reply_create(&whole, false);

    conditional_add_headers(&scratch, &whole);
    if (reply)
        reply_add_headers(reply, whole.headers);
    return reply;
}

uint64_t prepared_memory(uint64_t size)
{
    /* About what headers take in a reply, and the buffer that the library adds to a file's. */
    enum { HEADERS = KIB, FILE_BUFFER = 4 * KIB };

    return size + HEADERS + (size < SMALLEST_IN_FILE ? 0 : FILE_BUFFER);
}

const struct prepared *prepared_new(struct arena *arena, const struct request *request)
{
    const struct response *response = &request->response;
    struct prepared *prepared = ARENA_NEW(arena, struct prepared);
    struct response *parts = &prepared->parts;
    size_t size = response->size;
    bool suits_sendfile = size >= SMALLEST_IN_FILE && !request_is_encrypted(request);

    *parts = (struct response){.etag = text_copy(arena, response->etag),
                               .size = size,
                               .fd = suits_sendfile ? copy_to_memory_file(response) : -1};
    arena_defer(arena, destroy, prepared);
    if (parts->fd < 0)
        parts->body = memcpy(arena_resize(arena, NULL, size), response->body, size);
    EACH(header, response->headers)
        pairs_add(arena, &parts->headers, text_copy(arena, header->key),
                  text_copy(arena, header->value));
    prepared->reply = make_reply(parts);
    return prepared->reply ? prepared : NULL;
}

void prepared_lend(const struct prepared *prepared, struct request *request)
{
    request->response =
        (struct response){.prepared = prepared, .size = prepared->parts.size, .fd = -1};
}

struct MHD_Response *prepared_whole(const struct prepared *prepared)
{
    return prepared->reply;
}

bool prepared_is_in_file(const struct prepared *prepared)
{
    return prepared->parts.fd >= 0;
}

bool prepared_unfold(struct request *request)
{
    struct response *response = &request->response;

    *response = copy_parts(&request->arena, &response->prepared->parts);
    return response->fd < 0 || (response->fd = fcntl(response->fd, F_DUPFD_CLOEXEC, 0)) >= 0
           || FAIL_ERRNO(&request->err, "cannot open a cached page");
}
