/* AWS Signature Version 4, for our own requests and for the URLs that clients get. libcurl could
 * sign the former, but its versions 8.14 to 8.18 sign a plus in a query as a space. */
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/digest.h"
#include "base/log.h"
#include "client/s3_request.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define PAYLOAD "UNSIGNED-PAYLOAD"

struct signing {
    struct arena *arena;
    const struct s3_bucket *bucket;
    const char *origin, *path;
    char moment[sizeof "20180801T000000Z"];
    const char *scope, *credential;
    struct strings headers, header_names; /* sorted; a header is NAME:VALUE */
};

/* Each text is signed with the result for the one before. */
static const char *sign_in_turn(struct arena *arena, const char *secret, struct strings texts)
{
    const void *key = secret;
    size_t size = strlen(secret);

    EACH_STRING(text, texts) {
        key = HMAC(EVP_sha256(), key, (int)size, (const unsigned char *)text, strlen(text),
                   arena_alloc(arena, SHA256_DIGEST_LENGTH), NULL);
        size = SHA256_DIGEST_LENGTH;
        if (!key)
            log_fatal("cannot compute an HMAC");
    }
    return text_hex(arena, key, size);
}

/* The name is in lower case. */
static void add_header(struct signing *signing, const char *name, const char *value)
{
    PUSH_FORMAT(signing->arena, signing->headers, "%s:%s", name, value);
    PUSH(signing->arena, signing->header_names, name);
    strings_sort(signing->headers);
    strings_sort(signing->header_names);
}

static struct signing begin(const struct s3_bucket *bucket, struct arena *arena,
                            const struct url *url, const char *key, time_t start)
{
    /* As clients send it in Host. */
    const char *host = url->port == (url->secure ? 443 : 80)
                           ? url->host
                           : text_format(arena, "%s:%d", url->host, url->port);
    struct signing signing = {
        arena, bucket, .origin = text_format(arena, "http%s://%s", url->secure ? "s" : "", host),
        .path = text_format(arena, "%s/%s", url->path, key ? key : "")};
    struct tm parts;

    strftime(signing.moment, sizeof signing.moment, "%Y%m%dT%H%M%SZ", gmtime_r(&start, &parts));
    signing.scope = text_format(arena, "%.8s/%s/s3/aws4_request", signing.moment, bucket->region);
    signing.credential = text_format(arena, "%s/%s", bucket->access_key, signing.scope);
    add_header(&signing, "host", host);
    return signing;
}

/* In the one order and encoding that signatures allow. It is also sent so. */
static const char *query_of(struct arena *arena, const struct s3_request *request)
{
    struct strings pieces = {0};

    EACH_OF(pair, request->query)
        if (pair->value)
            PUSH_FORMAT(arena, pieces, "%s=%s", pair->key, url_encode(arena, pair->value));
    strings_sort(pieces);
    return text_replace(arena, strings_join(arena, pieces, "&"), ",", "%2C");
}

static const char *signature_of(const struct signing *signing, const char *method,
                                const char *query)
{
    struct arena *arena = signing->arena;
    const char *request =
        text_format(arena, "%s\n%s\n%s\n%s\n\n%s\n" PAYLOAD, method, signing->path, query,
                    strings_join(arena, signing->headers, "\n"),
                    strings_join(arena, signing->header_names, ";"));
    struct strings texts = text_split(arena, signing->scope, "/");

    PUSH_FORMAT(arena, texts, ALGORITHM "\n%s\n%s\n%s", signing->moment, signing->scope,
                digest_sha256(arena, request, strlen(request)));
    return sign_in_turn(arena, text_format(arena, "AWS4%s", signing->bucket->secret_key), texts);
}

const char *s3_sign_request(const struct s3_bucket *bucket, struct arena *arena,
                            const struct s3_request *request, const char *md5,
                            struct strings *headers)
{
    struct signing signing = begin(bucket, arena, &bucket->url, request->key, time(NULL));
    const char *query = query_of(arena, request);

    add_header(&signing, "x-amz-content-sha256", PAYLOAD);
    add_header(&signing, "x-amz-date", signing.moment);
    if (md5)
        add_header(&signing, "content-md5", md5);
    PUSH_FORMAT(arena, signing.headers,
                "Authorization: " ALGORITHM " Credential=%s, SignedHeaders=%s, Signature=%s",
                signing.credential, strings_join(arena, signing.header_names, ";"),
                signature_of(&signing, request->method, query));
    *headers = signing.headers;
    return text_format(arena, "%s%s%s%s", signing.origin, signing.path, *query ? "?" : "", query);
}

/* The plain form, which every client reads, so the name keeps only what needs no escape. */
static const char *disposition_of(struct arena *arena, const char *filename)
{
    char *name = text_copy(arena, filename);

    for (char *at = name; *(at += strspn(at, ALPHANUMERIC "._-+!"));)
        *at = '_';
    return text_format(arena, "attachment;filename=\"%s\"", name);
}

const char *s3_signed_url(const struct s3_bucket *bucket, struct arena *arena, const char *key,
                          const char *filename, time_t start, int seconds)
{
    struct signing signing = begin(bucket, arena, &bucket->public_url, key, start);
    struct s3_request request = {
        .query = {{"X-Amz-Algorithm", ALGORITHM},
                  {"X-Amz-Credential", signing.credential},
                  {"X-Amz-Date", signing.moment},
                  {"X-Amz-Expires", text_format(arena, "%d", seconds)},
                  {"X-Amz-SignedHeaders", "host"},
                  {"response-content-disposition", disposition_of(arena, filename)}}};
    const char *query = query_of(arena, &request);

    return text_format(arena, "%s%s?%s&X-Amz-Signature=%s", signing.origin, signing.path, query,
                       signature_of(&signing, "GET", query));
}
