/* The readers of request headers, and of URLs and dates. The input is a line for Range, then one
 * that stands for every other header. */
#include <microhttpd.h>

#include "base/date.h"
#include "base/url.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "http/conditional.h"
#include "http/gzip.h"

static const char *range, *other;

/* Replaces the library's, which would need a connection. */
const char *MHD_lookup_connection_value(struct MHD_Connection *connection, enum MHD_ValueKind kind,
                                        const char *key)
{
    const char *value = text_equal(key, "Range") ? range : other;

    (void)connection, (void)kind;
    return *value ? value : NULL;
}

static void try_headers(const char *body)
{
    static const char *const offers[] = {"text/html", "application/json"};
    struct request request = {.method = "GET", .response = {.etag = "tag", .fd = -1}};

    DEMAND(request_negotiate(&request, offers, COUNT_OF(offers)) < (int)COUNT_OF(offers));
    DEMAND(!*other || strlen(request_secret(&request)) <= strlen(other));
    response_text(&request, "text/plain", body);
    gzip_apply(&request.arena, &request);
    if (conditional_apply(&request))
        DEMAND(request.response.offset + request.response.size <= strlen(body));
    arena_release(&request.arena);
}

static void try_texts(struct arena *arena, char *text)
{
    const char *decoded = url_decode(arena, text), *day = date_parse(arena, text);
    struct error err;
    struct url url, again;

    DEMAND(!decoded || text_equal(url_decode(arena, url_encode(arena, decoded)), decoded));
    if (url_parse(arena, text_format(arena, "http://%s", text), &url, &err)) {
        DEMAND(text_ends(url.text, url.path) && !strpbrk(url.text, " '\"$`\\?#"));
        DEMAND(
            url_parse(arena, text_format(arena, "http://%s:%d", url.host, url.port), &again, &err));
        DEMAND(text_equal(again.host, url.host) && again.port == url.port);
    }
    DEMAND(!day || text_equal(date_parse(arena, day), day));
    date_parse_deadline(arena, text);
    url_address(arena, text);
    log_hide_tokens(text);
    utf8_make_printable(text);
    DEMAND(utf8_is_valid(text, strlen(text)));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    AUTO_ARENA struct arena arena = {0};

    range = fuzz_take_line(&arena, &bytes, &size);
    other = fuzz_take_line(&arena, &bytes, &size);
    try_headers(text_slice(&arena, (const char *)bytes, size));
    try_texts(&arena, text_copy(&arena, other));
    return 0;
}
