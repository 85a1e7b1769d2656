/* Percent-encoding, and the parts of an HTTP URL. */
#pragma once

#include "base/error.h"
#include "base/pairs.h"

struct url {
    bool secure;
    const char *host; /* lower case; an address is in its usual spelling, IPv6 in brackets */
    int port;
    const char *path; /* without a final slash, so perhaps empty */
    const char *text; /* the whole URL, likewise */
};

/* Safe as one path segment, or as a key or value of a query. */
char *url_encode(struct arena *arena, const char *text);

/* NULL if the result would not be printable UTF-8. A plus sign stays. */
char *url_decode(struct arena *arena, const char *text);

/* "?a=b&c=d", or "" for no pairs. */
char *url_query(struct arena *arena, struct pairs pairs);

/* Accepts http and https URLs without credentials, query or fragment. */
MUST_CHECK bool url_parse(struct arena *arena, const char *text, struct url *url,
                          struct error *err);

bool url_is_loopback(const struct url *url);

/* An IPv4 or IPv6 address in its usual spelling; NULL if the text is neither. */
const char *url_address(struct arena *arena, const char *text);

/* For any absolute URL, as it is spelt: "https://host:port", and its path without the query. */
char *url_origin_of(struct arena *arena, const char *url);
char *url_path_of(struct arena *arena, const char *url);
