/* Sending an object, whole or in parts. */
#include "base/log.h"
#include "client/s3_request.h"

#define PART_SIZE (32 * MIB)

enum { MAX_PARTS = 10000 };

bool s3_abort(struct s3_bucket *bucket, struct pair upload, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request request = {
        "DELETE", upload.key, {{"uploadId", upload.value}}, .may_be_missing = true};
    struct s3_answer answer;

    return s3_request_send(bucket, &scratch, request, &answer, err);
}

static bool send_part(struct s3_bucket *bucket, struct pair upload, int number,
                      struct s3_request part, struct buffer *parts, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_answer answer;

    part.query[0] = (struct pair){"uploadId", upload.value};
    part.query[1] = (struct pair){"partNumber", text_format(&scratch, "%d", number)};
    if (!s3_request_send(bucket, &scratch, part, &answer, err))
        return false;
    if (!answer.etag)
        return FAIL(err, ERROR_UNAVAILABLE, "the file store gave no ETag for a part");
    buffer_format(parts, "<Part><PartNumber>%d</PartNumber><ETag>%s</ETag></Part>", number,
                  s3_xml_escape(&scratch, answer.etag));
    return true;
}

static bool is_known_to_exist(struct s3_bucket *bucket, const char *key, uint64_t size)
{
    struct error ignored;
    uint64_t stored;
    bool found;

    return s3_measure(bucket, key, &found, &stored, &ignored) && found && stored == size;
}

/* A try whose answer was lost may have worked, and the next then finds no upload. So after a
 * failure the object decides, unless it can be the damaged copy that this upload is to replace. */
static bool join_parts(struct s3_bucket *bucket, struct pair upload, const char *parts,
                       uint64_t size, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request join = {
        "POST",
        upload.key,
        {{"uploadId", upload.value}},
        .may_take_long = true,
        .text =
            text_format(&scratch, "<CompleteMultipartUpload>%s</CompleteMultipartUpload>", parts)};
    bool replaces = is_known_to_exist(bucket, upload.key, size);
    struct s3_answer answer = {0};
    struct error failure;

    error_set(&failure, ERROR_UNAVAILABLE, "the file store did not join the parts; try again");

    if ((s3_request_send(bucket, &scratch, join, &answer, &failure)
         && s3_xml_text(&scratch, answer.xml, "ETag"))
        || ((!replaces || answer.status == 404) && is_known_to_exist(bucket, upload.key, size)))
        return true;
    *err = failure;
    return false;
}

static bool send_parts(struct s3_bucket *bucket, struct pair upload, int fd, uint64_t size,
                       struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    uint64_t step = size / MAX_PARTS < PART_SIZE ? PART_SIZE : size / MAX_PARTS + 1;
    struct buffer parts = {.arena = &scratch};
    int number = 0;

    for (uint64_t at = 0; at < size; at += step) {
        struct s3_request part = {"PUT", upload.key, .fd = fd, .offset = at,
                                  .size = size - at < step ? size - at : step};
        if (!send_part(bucket, upload, ++number, part, &parts, err))
            return false;
    }
    return join_parts(bucket, upload, buffer_text(&parts), size, err);
}

bool s3_put(struct s3_bucket *bucket, const char *key, int fd, uint64_t size, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct s3_request whole = {"PUT", key, .fd = fd, .size = size};
    struct s3_request start = {"POST", key, {{"uploads", ""}}, .text = ""};
    struct s3_answer answer;
    struct error abort_failure;

    if (!s3_request_send(bucket, &scratch, size <= PART_SIZE ? whole : start, &answer, err))
        return false;
    if (size <= PART_SIZE)
        return answer.etag
               || FAIL(err, ERROR_UNAVAILABLE, "the file store gave no ETag for a file");

    struct pair upload = {key, s3_xml_text(&scratch, answer.xml, "UploadId")};
    if (!upload.value)
        return FAIL(err, ERROR_UNAVAILABLE, "the file store gave no ID for an upload in parts");
    if (send_parts(bucket, upload, fd, size, err))
        return true;
    if (!s3_abort(bucket, upload, &abort_failure))
        log_line("the file store keeps the parts of a failed upload until the next gc");
    return false;
}
