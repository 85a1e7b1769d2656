#include "client/s3.h"

#include "client/handle.h"
#include "client/s3_request.h"

enum { USUAL_TIMEOUT = 30, LONGEST_TIMEOUT = 3600, MAX_PAGES = 1000, IDLE_HANDLES = 8 };

static void end_libcurl(UNUSED void *unused)
{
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
        .timeout = timeout};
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
    arena_defer(arena, end_libcurl, NULL);
    opened->handles = handle_pool_new(arena, IDLE_HANDLES);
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

/* The names in one kind of listing's XML. */
struct listing {
    const char *root, *entry, *detail;
    /* Each is a parameter that asks for the next page, and the element that has its value. */
    struct pair markers[2];
};

static bool add_entries(struct arena *arena, const struct listing *listing, const xmlNode *page,
                        const char *prefix, struct pairs *found, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};

    /* Any other page would read as an empty list. */
    if (!s3_xml_is(page, listing->root))
        return FAIL(
            err, ERROR_UNAVAILABLE,
            "the file store's answer is no bucket's listing; --s3-url must name the bucket");
    for (const xmlNode *entry = page->children; entry; entry = entry->next) {
        if (!s3_xml_is(entry, listing->entry))
            continue;
        const char *key = s3_xml_text(&scratch, entry, "Key");
        const char *detail = s3_xml_text(&scratch, entry, listing->detail);
        if (!key || !detail)
            return FAIL(err, ERROR_UNAVAILABLE, "the file store's listing lacks a Key or its %s",
                        listing->detail);
        if (text_starts(key, prefix))
            pairs_add(arena, found, text_copy(arena, key), text_copy(arena, detail));
    }
    return true;
}

/* Puts the markers after the query's own two pairs. False if the page has no new one. SeaweedFS
 * gives only one of the two for uploads. */
static bool turn_page(struct arena *arena, const struct listing *listing, const xmlNode *page,
                      struct s3_request *request)
{
    struct pair *parameter = &request->query[2];
    bool turned = false;

    EACH_OF(marker, listing->markers) {
        const char *value = s3_xml_text(arena, page, marker->value);
        turned |= value && !text_equal(value, parameter->value);
        *parameter++ = (struct pair){marker->key, value};
    }
    return turned;
}

/* From all pages, each key that has the prefix, with its detail. */
static bool list(struct s3_bucket *bucket, struct arena *arena, const struct listing *listing,
                 struct s3_request request, const char *prefix, struct pairs *found,
                 struct error *err)
{
    *found = (struct pairs){0};
    for (int page = 0; page < MAX_PAGES; page++) {
        AUTO_ARENA struct arena scratch = {0};
        struct s3_answer answer;
        if (!s3_request_send(bucket, &scratch, request, &answer, err)
            || !add_entries(arena, listing, answer.xml, prefix, found, err))
            return false;
        if (!text_equal(s3_xml_text(&scratch, answer.xml, "IsTruncated"), "true"))
            return true;
        if (!turn_page(arena, listing, answer.xml, &request))
            break;
    }
    return FAIL(err, ERROR_UNAVAILABLE, "the file store's listing does not come to an end");
}

bool s3_list(struct s3_bucket *bucket, struct arena *arena, const char *prefix,
             struct s3_objects *objects, struct error *err)
{
    static const struct listing listing = {
        "ListBucketResult", "Contents", "Size", {{"continuation-token", "NextContinuationToken"}}};
    struct s3_request request = {"GET", .query = {{"list-type", "2"}, {"prefix", prefix}}};
    struct pairs found;
    int64_t size;

    *objects = (struct s3_objects){0};
    if (!list(bucket, arena, &listing, request, prefix, &found, err))
        return false;
    EACH(object, found) {
        if (!text_to_number(object->value, &size))
            return FAIL(err, ERROR_UNAVAILABLE, "the file store lists a size that is no number");
        PUSH(arena, *objects, {object->key, (uint64_t)size});
    }
    return true;
}

/* MinIO lists nothing under a folder's prefix. Elsewhere the whole bucket may be forbidden, or hold
 * more than we can read. */
bool s3_list_unfinished(struct s3_bucket *bucket, struct arena *arena, const char *prefix,
                        struct pairs *uploads, struct error *err)
{
    static const struct listing listing = {
        "ListMultipartUploadsResult",
        "Upload",
        "UploadId",
        {{"key-marker", "NextKeyMarker"}, {"upload-id-marker", "NextUploadIdMarker"}}};
    struct s3_request whole = {"GET", .query = {{"uploads", ""}}};
    struct s3_request folder = {"GET", .query = {{"uploads", ""}, {"prefix", prefix}}};
    struct error ignored;

    return list(bucket, arena, &listing, whole, prefix, uploads, &ignored)
           || list(bucket, arena, &listing, folder, prefix, uploads, err);
}
