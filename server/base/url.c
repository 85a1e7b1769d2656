#include "base/url.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>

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

static bool parse_authority(struct arena *arena, const char *authority, struct url *url)
{
    size_t host_size = strspn(authority, ALPHANUMERIC "._-");
    int64_t port = url->secure ? 443 : 80;

    if (*authority == '[') {
        host_size = 1 + strspn(authority + 1, DIGITS "abcdefABCDEF:.");
        if (authority[host_size++] != ']')
            return false;
    }
    const char *rest = authority + host_size;
    if (!host_size || (*rest && (*rest != ':' || !text_to_number(rest + 1, &port) || port > 65535)))
        return false;
    url->host = text_lower(arena, text_slice(arena, authority, host_size));
    url->port = (int)port;
    return true;
}

bool url_parse(struct arena *arena, const char *text, struct url *url, struct error *err)
{
    char *whole = text_trim(arena, text);

    *url = (struct url){.secure = text_starts(whole, "https://"), .text = whole};
    const char *start = text_after(whole, url->secure ? "https://" : "http://");
    if (!start)
        return FAIL(err, ERROR_INVALID, "the URL must start with http:// or https://");
    while (*start && text_ends(start, "/"))
        whole[strlen(whole) - 1] = '\0';
    url->path = strchrnul(start, '/');
    const char *authority = text_slice(arena, start, (size_t)(url->path - start));
    if (strchr(authority, '@'))
        return FAIL(err, ERROR_INVALID, "the URL holds credentials; give it without them");
    if (!parse_authority(arena, authority, url))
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

static const char *after_origin(const char *url)
{
    const char *host = strstr(url, "://");

    host = host ? host + strlen("://") : url;
    return host + strcspn(host, "/?#");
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
