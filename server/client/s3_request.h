/* One signed request to a bucket, with its retries. Private to client/. */
#pragma once

#include "base/text.h"
#include "base/url.h"
#include "client/s3.h"
#include "client/s3_xml.h"

enum { S3_QUERY_PAIRS = 6 };

struct s3_bucket {
    struct url url, public_url;
    const char *region, *access_key, *secret_key;
    long timeout; /* in seconds */
    struct handle_pool *handles;
};

struct s3_request {
    const char *method;
    const char *key;                   /* NULL for the bucket itself */
    struct pair query[S3_QUERY_PAIRS]; /* not encoded; one whose value is NULL is left out */
    /* The body of a PUT is the range of this file. A POST sends the text instead. */
    int fd;
    const char *text;
    uint64_t offset, size;
    struct byte_sink sink; /* if set, it receives that range of the object */
    bool may_be_missing;   /* a 404 is an answer */
    bool may_take_long;
};

struct s3_answer {
    long status;
    struct buffer body;
    const xmlNode *xml; /* the body's root, or NULL */
    const char *etag;   /* or NULL */
    uint64_t length;    /* as announced */
};

MUST_CHECK bool s3_request_send(struct s3_bucket *bucket, struct arena *arena,
                                struct s3_request request, struct s3_answer *answer,
                                struct error *err);

/* Gives the URL, and the headers that hold for it now. `md5` is the body's, in base64, or NULL. */
const char *s3_sign_request(const struct s3_bucket *bucket, struct arena *arena,
                            const struct s3_request *request, const char *md5,
                            struct strings *headers);
