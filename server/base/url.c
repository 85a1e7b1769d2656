#include "base/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <curl/urlapi.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/utf8.h"

char *url_encode(struct arena *arena, const char *text)
{
    struct buffer out = {.arena = arena};

    while (*text) {
        const char *plain = text;
        while (isalnum((unsigned char)*text) || (*text && strchr("-._~,", *text)))
            text++;
        buffer_add_bytes(&out, plain, (size_t)(text - plain));
        if (*text)
            buffer_format(&out, "%%%02X", (unsigned char)*text++);
    }
    return buffer_text(&out);
}

char *url_decode(struct arena *arena, const char *text)
{
    char *decoded = arena_alloc(arena, strlen(text) + 1);

    for (char *out = decoded; *text; out++) {
        if (*text == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2])) {
            *out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16);
            if (!*out)
                return NULL;
            text += 3;
        } else {
            *out = *text++;
        }
    }
    return utf8_is_printable(decoded) ? decoded : NULL;
}

char *url_query(struct arena *arena, struct pairs pairs)
{
    struct buffer out = {.arena = arena};

    EACH(pair, pairs)
        buffer_format(&out, "%c%s=%s", out.size ? '&' : '?', url_encode(arena, pair->key),
                      url_encode(arena, pair->value));
    return buffer_text(&out);
}

static const char *after_origin(const char *url)
{
    const char *host = strstr(url, "://");

    host = host ? host + strlen("://") : url;
    return host + strcspn(host, "/?#");
}

/* libcurl reads them as it will when it connects: 0x7f.1 is 127.0.0.1. */
static bool read_host_and_port(struct arena *arena, const char *origin, struct url *url)
{
    CURLU *parts = curl_url();
    char *host = NULL, *port = NULL;
    bool is_read = parts && curl_url_set(parts, CURLUPART_URL, origin, 0) == CURLUE_OK
                   && curl_url_get(parts, CURLUPART_HOST, &host, 0) == CURLUE_OK
                   && curl_url_get(parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK;

    if (is_read) {
        url->host = text_lower(arena, host);
        url->port = (int)strtol(port, NULL, 10);
    }
    curl_free(port);
    curl_free(host);
    curl_url_cleanup(parts);
    return is_read;
}

bool url_parse(struct arena *arena, const char *text, struct url *url, struct error *err)
{
    char *whole = text_trim(arena, text);
    const char *origin = url_origin_of(arena, whole);

    *url = (struct url){
        .secure = text_starts(whole, "https://"), .path = after_origin(whole), .text = whole};
    const char *authority = text_after(origin, url->secure ? "https://" : "http://");
    if (!authority)
        return FAIL(err, ERROR_INVALID, "the URL must start with http:// or https://");
    while (text_ends(url->path, "/"))
        whole[strlen(whole) - 1] = '\0';
    if (strchr(authority, '@'))
        return FAIL(err, ERROR_INVALID, "the URL holds credentials; give it without them");
    /* The text goes into commands as it is spelt, so it may hold less than libcurl takes. */
    if (!text_has_only(authority, ALPHANUMERIC "._-:[]") || text_ends(authority, ":")
        || !read_host_and_port(arena, origin, url))
        return FAIL(err, ERROR_INVALID, "'%s' is not HOST or HOST:PORT", authority);
    if (*url->path && !text_has_only(url->path, ALPHANUMERIC "/-._~%+=,@:"))
        return FAIL(err, ERROR_INVALID,
                    "the URL's path must be percent-encoded, without query or fragment");
    return true;
}

bool url_is_loopback(const struct url *url)
{
    return text_is_one_of(url->host, "localhost [::1]")
           || (text_starts(url->host, "127.") && text_has_only(url->host, DIGITS "."));
}

const char *url_address(struct arena *arena, const char *text)
{
    int family = strchr(text, ':') ? AF_INET6 : AF_INET;
    struct in6_addr address;

    return inet_pton(family, text, &address) == 1
               ? inet_ntop(family, &address, arena_alloc(arena, INET6_ADDRSTRLEN), INET6_ADDRSTRLEN)
               : NULL;
}

char *url_origin_of(struct arena *arena, const char *url)
{
    return text_slice(arena, url, (size_t)(after_origin(url) - url));
}

char *url_path_of(struct arena *arena, const char *url)
{
    const char *path = after_origin(url);

    return text_slice(arena, path, strcspn(path, "?#"));
}
