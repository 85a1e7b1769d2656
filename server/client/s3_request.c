#include "client/s3_request.h"

#include <inttypes.h>
#include <sodium.h>
#include <unistd.h>

#include "base/date.h"
#include "base/digest.h"
#include "client/handle.h"

enum { ATTEMPTS = 4, FIRST_PAUSE_MICROSECONDS = 200000 };
enum { TIMEOUTS_FOR_A_REQUEST = 20, TIMEOUTS_FOR_A_LONG_ONE = 60 };
#define MAX_ANSWER (8 * MIB)
/* With the last two, the store is still at work on a try that we gave up. */
#define PASSING_CAUSES "RequestTimeout BadDigest OperationAborted ConditionalRequestConflict"

struct attempt {
    const struct s3_bucket *bucket;
    CURL *handle;
    struct s3_request *request; /* its range shrinks as the sink takes bytes */
    struct s3_answer *answer;
    struct error *err;
    const char *md5; /* of the body, or NULL */
    uint64_t sent;
    int64_t moved, moved_at; /* bytes in both directions, and the millisecond of the last */
    bool starts_at_zero;     /* so the whole object is an answer to its range */
    bool failed_here;        /* not the store's fault, and told in `err` */
};

static size_t supply(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct attempt *attempt = context;
    const struct s3_request *request = attempt->request;
    uint64_t left = request->size - attempt->sent;

    size = left < size ? left : size;
    if (request->text)
        memcpy(bytes, request->text + attempt->sent, size);
    else if (!file_read_at(request->fd, request->offset + attempt->sent, bytes, size))
        attempt->failed_here = !FAIL_ERRNO(attempt->err, "cannot read the file");
    attempt->sent += size;
    return attempt->failed_here ? CURL_READFUNC_ABORT : size;
}

static size_t receive(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct attempt *attempt = context;
    struct s3_request *request = attempt->request;
    long status;

    curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &status);
    if (!request->sink.write || status / 100 != 2) {
        if (attempt->answer->body.size + size > MAX_ANSWER)
            return 0;
        buffer_add_bytes(&attempt->answer->body, bytes, size);
        return size;
    }
    /* These are not the bytes that were asked for. */
    if (size > request->size || (status != 206 && !attempt->starts_at_zero))
        return 0;
    attempt->failed_here = !request->sink.write(request->sink.context, bytes, size, attempt->err);
    request->offset += size;
    request->size -= size;
    return attempt->failed_here ? 0 : size;
}

/* libcurl's own watch wants a byte a second, and a store that is busy sends fewer. */
static int end_if_silent(void *context, curl_off_t to_receive, curl_off_t received,
                         curl_off_t to_send, curl_off_t sent)
{
    struct attempt *attempt = context;
    long head_size = 0;

    (void)to_receive, (void)to_send;
    curl_easy_getinfo(attempt->handle, CURLINFO_HEADER_SIZE, &head_size);
    if (sent + head_size + received != attempt->moved)
        attempt->moved_at = date_milliseconds();
    attempt->moved = sent + head_size + received;
    return date_milliseconds() - attempt->moved_at > attempt->bucket->timeout * 1000;
}

/* The store checks this, so a body that changed on its way is refused. */
static bool compute_md5(struct arena *arena, const struct s3_request *request, const char **md5,
                        struct error *err)
{
    enum { MD5_SIZE = 16, BASE64 = sodium_base64_VARIANT_ORIGINAL };
    struct digest *digest = digest_start(arena, DIGEST_MD5);
    unsigned char sum[MD5_SIZE];
    char text[sodium_base64_ENCODED_LEN(sizeof sum, BASE64)];

    if (request->text)
        digest_add(digest, request->text, request->size);
    else if (!file_stream(request->fd, request->offset, request->size, digest_as_sink(digest), err))
        return false;
    sodium_hex2bin(sum, sizeof sum, digest_finish(digest), 2 * sizeof sum, NULL, NULL, NULL);
    *md5 = text_copy(arena, sodium_bin2base64(text, sizeof text, sum, sizeof sum, BASE64));
    return true;
}

static bool has_body(const struct s3_request *request)
{
    return text_is_one_of(request->method, "PUT POST");
}

static void configure(struct arena *arena, struct attempt *attempt)
{
    const struct s3_bucket *bucket = attempt->bucket;
    const struct s3_request *request = attempt->request;
    CURL *handle = attempt->handle;
    struct strings headers;

    handle_aim(handle, s3_sign_request(bucket, arena, request, attempt->md5, &headers),
               bucket->timeout);
    curl_easy_setopt(handle, CURLOPT_HTTPHEADER, handle_list(arena, headers));
    curl_easy_setopt(handle, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(handle, CURLOPT_NOBODY, (long)text_equal(request->method, "HEAD"));
    curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(handle, CURLOPT_WRITEDATA, attempt);
    curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, end_if_silent);
    curl_easy_setopt(handle, CURLOPT_XFERINFODATA, attempt);
    curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    if (has_body(request)) {
        curl_easy_setopt(handle, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->size);
        curl_easy_setopt(handle, CURLOPT_READFUNCTION, supply);
        curl_easy_setopt(handle, CURLOPT_READDATA, attempt);
    }
    if (request->sink.write)
        curl_easy_setopt(handle, CURLOPT_RANGE,
                         text_format(arena, "%" PRIu64 "-%" PRIu64, request->offset,
                                     request->offset + request->size - 1));
    else
        curl_easy_setopt(
            handle, CURLOPT_TIMEOUT,
            bucket->timeout
                * (request->may_take_long ? TIMEOUTS_FOR_A_LONG_ONE : TIMEOUTS_FOR_A_REQUEST));
}

static void read_answer(struct attempt *attempt)
{
    struct s3_answer *answer = attempt->answer;
    struct curl_header *etag;
    curl_off_t length = 0;

    curl_easy_getinfo(attempt->handle, CURLINFO_RESPONSE_CODE, &answer->status);
    curl_easy_getinfo(attempt->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    answer->xml = s3_xml_parse(&answer->body);
    answer->length = length > 0 ? (uint64_t)length : 0;
    if (curl_easy_header(attempt->handle, "ETag", 0, CURLH_HEADER, -1, &etag) == CURLHE_OK)
        answer->etag = text_copy(answer->body.arena, etag->value);
}

/* The rest of an error's body is left out: it can quote the access key. */
static bool judge(struct attempt *attempt, CURLcode code, bool *worth_repeating)
{
    const struct s3_request *request = attempt->request;
    struct s3_answer *answer = attempt->answer;
    const char *cause = s3_xml_text(answer->body.arena, answer->xml, "Code");
    long status = answer->status;

    *worth_repeating = !attempt->failed_here;
    if (attempt->failed_here)
        return false;
    if (code == CURLE_ABORTED_BY_CALLBACK || code == CURLE_OPERATION_TIMEDOUT)
        return FAIL(
            attempt->err, ERROR_UNAVAILABLE,
            "the file store took too long; try again when it is back, or raise --s3-timeout");
    if (code != CURLE_OK || (status / 100 == 2 && request->sink.write && request->size))
        return FAIL(attempt->err, ERROR_UNAVAILABLE,
                    "the file store gave no whole answer (%s); try again when it is back",
                    curl_easy_strerror(code ? code : CURLE_PARTIAL_FILE));
    /* Joining parts can fail after its 200 was sent. */
    if ((status / 100 == 2 && !cause) || (status == 404 && request->may_be_missing))
        return true;
    *worth_repeating = status / 100 == 5 || status / 100 == 2 || status == 408 || status == 429
                       || (cause && text_is_one_of(cause, PASSING_CAUSES));
    return FAIL(attempt->err, ERROR_UNAVAILABLE, "the file store answered %ld%s%.60s; %s", status,
                cause ? " " : "", cause ? cause : "",
                *worth_repeating || text_equal(cause, "NoSuchUpload")
                    ? "try again later"
                    : "check that the bucket exists, and --s3-url, --s3-region, the "
                      "keys and the clock");
}

bool s3_request_send(struct s3_bucket *bucket, struct arena *arena, struct s3_request request,
                     struct s3_answer *answer, struct error *err)
{
    const char *md5 = NULL;
    struct error failure;

    if (request.text)
        request.size = strlen(request.text);
    if (has_body(&request) && !compute_md5(arena, &request, &md5, err))
        return false;
    for (unsigned made = 1;; made++) {
        struct attempt attempt = {.bucket = bucket,
                                  .handle = handle_borrow(bucket->handles),
                                  .request = &request,
                                  .answer = answer,
                                  .err = &failure,
                                  .md5 = md5,
                                  .moved_at = date_milliseconds(),
                                  .starts_at_zero = request.offset == 0};
        bool worth_repeating;
        if (!attempt.handle)
            return FAIL(err, ERROR_INTERNAL, "cannot start libcurl");
        *answer = (struct s3_answer){.body.arena = arena};
        configure(arena, &attempt);
        CURLcode code = curl_easy_perform(attempt.handle);
        read_answer(&attempt);
        handle_give_back(bucket->handles, attempt.handle);
        if (judge(&attempt, code, &worth_repeating))
            return true;
        if (!worth_repeating || made == ATTEMPTS)
            break;
        usleep(FIRST_PAUSE_MICROSECONDS << (made - 1));
    }
    *err = failure;
    return false;
}
