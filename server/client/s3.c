#include "client/s3.h"

#include <curl/curl.h>

#include "client/s3_request.h"

enum { USUAL_TIMEOUT = 30, LONGEST_TIMEOUT = 3600, MAX_PAGES = 1000 };

static void close_bucket(void *object)
{
    struct s3_bucket *bucket = object;

    while (bucket->idle_count)
        curl_easy_cleanup(bucket->idle[--bucket->idle_count]);
    curl_global_cleanup();
}

/* The refusal does not quote the URL, which may hold keys. */
static bool read_url(struct arena *arena, const char *flag, const char *text, struct url *url,
                     struct error *err)
{
    return (url_parse(arena, text, url, err)
            && (!*url->path || text_has_only(url->path, ALPHANUMERIC "/-._")))
           || FAIL(err, ERROR_INVALID,
                   "--%s must be a bucket's URL without keys, such as https://HOST/BUCKET or "
                   "https://BUCKET.HOST",
                   flag);
}

bool s3_open(struct arena *arena, const struct s3_settings *settings, struct s3_bucket **bucket,
             struct error *err)
{
    struct s3_bucket *opened = *bucket = ARENA_NEW(arena, struct s3_bucket);
    int64_t timeout = USUAL_TIMEOUT;

    if (settings->timeout
        && (!text_to_number(settings->timeout, &timeout) || timeout < 1
            || timeout > LONGEST_TIMEOUT))
        return FAIL(err, ERROR_INVALID, "--s3-timeout must be 1 to %d seconds", LONGEST_TIMEOUT);
    *opened = (struct s3_bucket){
        .region = settings->region ? settings->region : "us-east-1",
        .access_key = text_trim(arena, settings->access_key ? settings->access_key : ""),
        .secret_key = text_trim(arena, settings->secret_key ? settings->secret_key : ""),
        .timeout = timeout,
        .idle_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!read_url(arena, "s3-url", settings->url, &opened->url, err)
        || !read_url(arena, "s3-public-url",
                     settings->public_url ? settings->public_url : settings->url,
                     &opened->public_url, err))
        return false;
    if (!text_has_only(opened->region, ALPHANUMERIC "-_"))
        return FAIL(err, ERROR_INVALID, "--s3-region must be a name such as eu-west-1");
    if (!*opened->access_key || !*opened->secret_key)
        return FAIL(err, ERROR_INVALID,
                    "--s3-url needs the variables WHEELYARD_S3_ACCESS_KEY and "
                    "WHEELYARD_S3_SECRET_KEY");
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return FAIL(err, ERROR_INTERNAL, "cannot start libcurl");
    xmlInitParser(); /* before there are threads */
    arena_defer(arena, close_bucket, opened);
    return true;
}

bool s3_get(struct s3_bucket *bucket, const char *key, uint64_t offset, uint64_t size,
            struct byte_sink sink, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request request = {"GET", key, .offset = offset, .size = size, .sink = sink};
    struct s3_answer answer;

    return !size || s3_request_send(bucket, &scratch, request, &answer, err);
}

bool s3_measure(struct s3_bucket *bucket, const char *key, bool *found, uint64_t *size,
                struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request request = {"HEAD", key, .may_be_missing = true};
    struct s3_answer answer;

    if (!s3_request_send(bucket, &scratch, request, &answer, err))
        return false;
    *found = answer.status != 404;
    *size = answer.length;
    return true;
}

bool s3_delete(struct s3_bucket *bucket, const char *key, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request request = {"DELETE", key, .may_be_missing = true};
    struct s3_answer answer;

    return s3_request_send(bucket, &scratch, request, &answer, err);
}

/* Any other page would read as an empty list. */
static bool get_listing(struct s3_bucket *bucket, struct arena *arena, struct s3_request request,
                        const char *root, const xmlNode **xml, struct error *err)
{
    struct s3_answer answer;

    if (!s3_request_send(bucket, arena, request, &answer, err))
        return false;
    *xml = answer.xml;
    return s3_xml_is(*xml, root)
           || FAIL(err, ERROR_UNAVAILABLE,
                   "the file store's answer is no bucket's listing; --s3-url must name the bucket");
}

static bool add_objects(struct arena *arena, const xmlNode *xml, struct s3_objects *objects,
                        struct error *err)
{
    for (const xmlNode *entry = xml->children; entry; entry = entry->next) {
        if (!s3_xml_is(entry, "Contents"))
            continue;
        const char *key = s3_xml_text(arena, entry, "Key"),
                   *length = s3_xml_text(arena, entry, "Size");
        int64_t size;
        if (!key || !length || !text_to_number(length, &size))
            return FAIL(err, ERROR_UNAVAILABLE, "the file store's listing lacks a key or a size");
        PUSH(arena, *objects, {key, (uint64_t)size});
    }
    return true;
}

bool s3_list(struct s3_bucket *bucket, struct arena *arena, const char *prefix,
             struct s3_objects *objects, struct error *err)
{
    struct s3_request request = {"GET", .query = {{"list-type", "2"}, {"prefix", prefix}}};
    const xmlNode *xml;

    *objects = (struct s3_objects){0};
    for (int page = 0; page < MAX_PAGES; page++) {
        if (!get_listing(bucket, arena, request, "ListBucketResult", &xml, err)
            || !add_objects(arena, xml, objects, err))
            return false;
        if (!text_equal(s3_xml_text(arena, xml, "IsTruncated"), "true"))
            return true;
        const char *next = s3_xml_text(arena, xml, "NextContinuationToken");
        if (!next)
            break;
        request.query[2] = (struct pair){"continuation-token", next};
    }
    return FAIL(err, ERROR_UNAVAILABLE, "the file store's listing does not come to an end");
}

bool s3_list_unfinished(struct s3_bucket *bucket, struct arena *arena, const char *prefix,
                        struct pairs *uploads, struct error *err)
{
    struct s3_request request = {"GET", .query = {{"uploads", ""}, {"prefix", prefix}}};
    const xmlNode *xml;

    if (!get_listing(bucket, arena, request, "ListMultipartUploadsResult", &xml, err))
        return false;

    *uploads = (struct pairs){0};
    for (const xmlNode *entry = xml->children; entry; entry = entry->next) {
        struct pair upload = {s3_xml_text(arena, entry, "Key"),
                              s3_xml_text(arena, entry, "UploadId")};
        if (upload.key && upload.value && text_starts(upload.key, prefix))
            PUSH(arena, *uploads, upload);
    }
    return true;
}
