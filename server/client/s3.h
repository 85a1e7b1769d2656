/* A bucket in an S3-compatible store. Any thread may use it.
 *
 * Keys hold only letters, digits and slashes. A request that fails is tried a few times, and then
 * gives ERROR_UNAVAILABLE. No message holds a credential or the store's address. */
#pragma once

#include <time.h>

#include "base/file.h"
#include "base/pairs.h"

struct s3_bucket;

/* As the operator gave them; NULL where none was given. */
struct s3_settings {
    const char *url, *public_url, *region, *timeout;
    const char *access_key, *secret_key;
};

struct s3_object {
    const char *key;
    uint64_t size;
};

struct s3_objects LIST_OF(struct s3_object);

/* Checks the settings, without connecting. The arena owns the bucket. */
MUST_CHECK bool s3_open(struct arena *arena, const struct s3_settings *settings,
                        struct s3_bucket **bucket, struct error *err);

/* Sends the file's first `size` bytes, in parts if they are many. */
MUST_CHECK bool s3_put(struct s3_bucket *bucket, const char *key, int fd, uint64_t size,
                       struct error *err);

/* The sink gets each byte once: a broken transfer goes on where it stopped. */
MUST_CHECK bool s3_get(struct s3_bucket *bucket, const char *key, uint64_t offset, uint64_t size,
                       struct byte_sink sink, struct error *err);

MUST_CHECK bool s3_measure(struct s3_bucket *bucket, const char *key, bool *found, uint64_t *size,
                           struct error *err);

/* Succeeds if there is no such object. */
MUST_CHECK bool s3_delete(struct s3_bucket *bucket, const char *key, struct error *err);

MUST_CHECK bool s3_list(struct s3_bucket *bucket, struct arena *arena, const char *prefix,
                        struct s3_objects *objects, struct error *err);

/* Uploads in parts that have not ended, each as key and ID. */
MUST_CHECK bool s3_list_unfinished(struct s3_bucket *bucket, struct arena *arena,
                                   const char *prefix, struct pairs *uploads, struct error *err);
MUST_CHECK bool s3_abort(struct s3_bucket *bucket, struct pair upload, struct error *err);

/* Lets anyone GET the object from `start` on, for that long, to be saved under that name. */
const char *s3_signed_url(const struct s3_bucket *bucket, struct arena *arena, const char *key,
                          const char *filename, time_t start, int seconds);
