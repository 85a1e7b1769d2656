#include "registry/upstream/transfer.h"

#include <fcntl.h>

#include "base/digest.h"
#include "base/log.h"
#include "inspect/limits.h"
#include "registry/files/download.h"
#include "registry/upstream/cache.h"
#include "registry/upstream/intake.h"
#include "registry/upstream/predictions.h"
#include "registry/upstream/sources.h"

/* pip answers a cut with some 30 requests. */
enum { MAX_ATTEMPTS = 3, WRONG_SECONDS = 15 };

struct transfer {
    struct fetch_job *job;
    struct source_fetch source;
    struct cache_claim claim;
    struct upload *upload;
    struct progress progress;
    uint64_t skipping; /* where a resumed answer starts again */
    struct buffer metadata;
};

/* `stored` gets the file's metadata, unless it is NULL. */
static bool begin(struct fetch_job *job, struct transfer *transfer, const char **stored)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = &job->op;
    struct source_fetch *source = &transfer->source;

    *transfer =
        (struct transfer){job, .progress = {.fd = -1, .size = -1}, .metadata.arena = op->arena};
    cache_hold(op, job->order.project);
    return op_begin(op, &txn, TXN_READ)
           && upstream_file_rows_get(&txn, job->order.file, &source->file)
           && upstream_client_open(op, &txn, source->file.upstream, &source->client)
           && (!stored || upstream_file_rows_metadata(&txn, source->file.id, stored));
}

static bool begin_file(void *context, const struct fetched *fetched, struct error *err)
{
    struct transfer *transfer = context;
    struct progress *progress = &transfer->progress;

    transfer->skipping = fetched->status == 206 ? 0 : transfer->source.arrived;
    if (progress->has_begun)
        return fetched->size == progress->size
               || FAIL(err, ERROR_UNAVAILABLE, "the file's size has changed");
    if (!fetched->size
        || (fetched->size > 0 && (uint64_t)fetched->size > transfer->job->op.registry->max_file))
        return FAIL(err, ERROR_UNAVAILABLE,
                    "the file is empty, or larger than --max-upload allows");
    if (fetched->size > 0
        && !cache_claim(&transfer->job->op, &transfer->claim,
                        blob_descriptor(transfer->upload->writer), (uint64_t)fetched->size,
                        transfer->job->order.is_sync))
        return false;
    progress->fd = fcntl(blob_descriptor(transfer->upload->writer), F_DUPFD_CLOEXEC, 0);
    if (progress->fd < 0)
        return FAIL_ERRNO(err, "cannot share a temporary file");
    progress->has_begun = true;
    progress->size = fetched->size;
    fetch_job_report(transfer->job, *progress);
    return true;
}

static bool receive_file(void *context, const void *bytes, size_t size, struct error *err)
{
    struct transfer *transfer = context;
    size_t skipped = transfer->skipping < size ? (size_t)transfer->skipping : size;

    transfer->skipping -= skipped;
    if (skipped == size)
        return true;
    /* One whose size is not told claims its room as it grows. */
    uint64_t end = transfer->source.arrived + size - skipped;
    if (end > transfer->claim.bytes
        && !cache_claim(&transfer->job->op, &transfer->claim, -1, end + end / 4,
                        transfer->job->order.is_sync))
        return false;
    if (!upload_receive(transfer->upload, (const char *)bytes + skipped, size - skipped, err))
        return false;
    transfer->source.arrived += size - skipped;
    transfer->progress.ready = transfer->source.arrived - 1;
    fetch_job_report(transfer->job, transfer->progress);
    return true;
}

static bool go_on(void *context, struct error *err)
{
    return fetch_job_is_wanted(((struct transfer *)context)->job)
           || FAIL(err, ERROR_GONE, "nobody waits for it any more");
}

static bool has_hash(const struct upstream_file *file)
{
    return file->sha256 || file->digest;
}

/* Each attempt starts from the listed URL, since one that it redirects to may have expired. Only a
 * hash can vouch for two parts that are joined. */
static bool download(struct transfer *transfer)
{
    struct op *op = &transfer->job->op;
    const struct progress *progress = &transfer->progress;
    struct fetched fetched;

    for (int attempt = 1;; attempt++) {
        uint64_t before = transfer->source.arrived;
        bool is_answered =
            sources_fetch(&transfer->source, "",
                          (struct fetch){.first = before,
                                         .end = before ? (uint64_t)progress->size : 0,
                                         .is_patient = true,
                                         .limit = op->registry->max_file,
                                         .begin = begin_file,
                                         .sink = {receive_file, transfer},
                                         .go_on = go_on},
                          &fetched);
        if (is_answered && (fetched.status == 200 || fetched.status == 206))
            return true;
        bool is_worth_another =
            is_answered
                ? fetched.was_redirected && fetched.status != 404 && fetched.status / 100 != 5
                : op->err->kind == ERROR_UNAVAILABLE && has_hash(&transfer->source.file)
                      && transfer->source.arrived > before
                      && progress->size > (int64_t)transfer->source.arrived;
        if (!is_worth_another || attempt == MAX_ATTEMPTS)
            return is_answered && upstream_client_fail(&transfer->source.client, &fetched);
    }
}

/* Bytes that were listed without a hash may be ones that an admin deleted at another address. */
static bool check_not_deleted(struct op *op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};
    struct build *known;

    return op_begin(op, &txn, TXN_READ) && build_rows_find(&txn, sha256, &known)
           && (!known || !known->deleted || FAIL(op->err, ERROR_GONE, "its build was deleted"));
}

static bool verify(struct transfer *transfer)
{
    struct fetch_job *job = transfer->job;
    const struct upstream_file *file = &transfer->source.file;
    struct blob blob = blob_finish(transfer->upload->writer);
    uint64_t size = transfer->progress.size < 0 ? file->size : (uint64_t)transfer->progress.size;
    const char *expected = NULL;

    if (file->sha256 && !text_equal(blob.sha256, file->sha256))
        expected = file->stand_in ? "it did at first" : "its page gives the hash of";
    else if (file->digest && !digest_file_matches(file->digest, blob.fd, blob.size))
        expected = "its page gives the hash of";
    else if (!has_hash(file) && (!blob.size || (size && blob.size != size)))
        expected = "it announced";
    if (!expected && (file->sha256 || check_not_deleted(&job->op, blob.sha256)))
        return true;
    fetch_jobs_distrust(job->op.registry->jobs, file->id);
    job->remember_seconds = WRONG_SECONDS;
    if (expected)
        error_set(job->op.err, ERROR_UNAVAILABLE, "it sent other bytes than %s", expected);
    return upstream_client_blame(&transfer->source.client);
}

static bool keep(struct transfer *transfer)
{
    AUTO_ARENA struct arena turn = {0};
    const struct upstream *upstream = &transfer->source.client.upstream;

    transfer->progress.is_whole = true;
    transfer->progress.ready = transfer->source.arrived;
    fetch_job_report(transfer->job, transfer->progress);
    cache_claim_whole(&transfer->claim);
    fetch_job_take_turn(transfer->job, TURN_INSPECTION, &turn);
    return intake_record(transfer->upload, upstream, &transfer->source.file,
                         upstream->links                ? STORAGE_LINKED
                         : transfer->job->order.is_sync ? STORAGE_SYNCED
                                                        : STORAGE_CACHED);
}

static bool fetch_file(struct fetch_job *job)
{
    struct op *op = &job->op;
    struct transfer transfer;

    if (!begin(job, &transfer, NULL))
        return false;
    bool is_kept = upload_begin(op, &transfer.upload) && download(&transfer) && verify(&transfer)
                   && keep(&transfer);
    upload_discard(transfer.upload);
    cache_unclaim(&transfer.claim);
    if (!is_kept) {
        error_set(op->err, op->err->kind, "%s was not kept: %s", transfer.source.file.filename,
                  op->err->message);
        if (!job->order.is_sync)
            log_line("%s", op->err->message);
        return false;
    }
    cache_trim(op);
    return true;
}

static bool begin_piece(void *context, const struct fetched *fetched, struct error *err)
{
    struct transfer *transfer = context;

    transfer->progress.has_begun = true;
    transfer->progress.size = fetched->size;
    return fetched->status == 206 || FAIL(err, ERROR_RANGE, "it serves no ranges");
}

static bool receive_piece(void *context, const void *bytes, size_t size, struct error *err)
{
    struct transfer *transfer = context;

    transfer->progress.ready = transfer->source.arrived += size;
    return file_write(transfer->progress.fd, bytes, size, err);
}

static bool fetch_piece(struct fetch_job *job)
{
    const struct fetch_job_order *order = &job->order;
    struct op *op = &job->op;
    struct transfer transfer;
    struct fetched fetched;

    if (!begin(job, &transfer, NULL) || !cache_find_room(op, order->end - order->first)
        || !file_open_unnamed(blob_scratch_folder(op->registry->blobs), &transfer.progress.fd,
                              op->err))
        return false;
    bool is_answered = sources_fetch(&transfer.source, "",
                                     (struct fetch){.first = order->first,
                                                    .end = order->end,
                                                    .limit = order->end - order->first,
                                                    .begin = begin_piece,
                                                    .sink = {receive_piece, &transfer}},
                                     &fetched);
    transfer.progress.is_whole =
        is_answered && transfer.progress.ready == order->end - order->first;
    fetch_job_report(job, transfer.progress);
    return is_answered ? transfer.progress.has_begun
                             || upstream_client_fail(&transfer.source.client, &fetched)
                       : op->err->kind == ERROR_RANGE;
}

static bool receive_metadata(void *context, const void *bytes, size_t size,
                             UNUSED struct error *err)
{
    struct transfer *transfer = context;

    buffer_add_bytes(&transfer->metadata, bytes, size);
    transfer->source.arrived += size;
    return true;
}

static bool save_metadata(struct transfer *transfer, bool was_sent)
{
    AUTO_TXN struct txn txn = {0};
    struct op *op = &transfer->job->op;
    const char *text = buffer_text(&transfer->metadata),
               *sha256 = digest_sha256(op->arena, text, transfer->metadata.size);
    struct upstream_file file;

    if (!cache_find_room_for_rows(op, transfer->metadata.size) || !op_begin(op, &txn, TXN_WRITE)
        || !upstream_file_rows_get(&txn, transfer->source.file.id, &file))
        return false;
    bool is_right = was_sent && strlen(text) == transfer->metadata.size
                    && strcasestr(text, "Metadata-Version:") && file.metadata_sha256
                    && (!*file.metadata_sha256 || text_equal(file.metadata_sha256, sha256));
    file.metadata_sha256 = is_right ? sha256 : NULL;
    return (!is_right || upstream_file_rows_save_metadata(&txn, file.id, text, NULL))
           && predictions_renew(&txn, &transfer->source.client.upstream, file) && txn_commit(&txn);
}

static bool fetch_metadata(struct fetch_job *job)
{
    struct op *op = &job->op;
    struct transfer transfer;
    struct fetched fetched;
    const char *stored;

    if (!begin(job, &transfer, &stored))
        return false;
    if (stored || !transfer.source.file.metadata_sha256)
        return true;
    if (!sources_fetch(&transfer.source, METADATA_SUFFIX,
                       (struct fetch){.is_page = true,
                                      .limit = LIMIT_METADATA_SIZE,
                                      .sink = {receive_metadata, &transfer}},
                       &fetched))
        return false;
    if (fetched.status != 200 && fetched.status != 403 && fetched.status != 404)
        return upstream_client_fail(&transfer.source.client, &fetched);
    /* Before, so that this is still there when its client reads it. */
    cache_trim(op);
    return save_metadata(&transfer, fetched.status == 200);
}

struct fetch_job_order transfer_order(struct arena *arena, const struct upstream_file *file,
                                      bool is_sync)
{
    return (struct fetch_job_order){
        JOB_FILE,
        text_format(arena, "file %lld%s", (long long)file->id, is_sync ? " sync" : ""),
        fetch_file,
        file->upstream,
        file->project,
        .file = file->id,
        .is_sync = is_sync};
}

struct fetch_job_order transfer_order_piece(struct arena *arena, const struct upstream_file *file,
                                            uint64_t first, uint64_t end)
{
    return (struct fetch_job_order){JOB_PIECE,
                                    text_format(arena, "piece %lld %llu %llu", (long long)file->id,
                                                (unsigned long long)first, (unsigned long long)end),
                                    fetch_piece,
                                    file->upstream,
                                    file->project,
                                    .file = file->id,
                                    .first = first,
                                    .end = end};
}

struct fetch_job_order transfer_order_metadata(struct arena *arena,
                                               const struct upstream_file *file)
{
    return (struct fetch_job_order){
        JOB_PIECE,      text_format(arena, "metadata %lld", (long long)file->id),
        fetch_metadata, file->upstream,
        file->project,  .file = file->id};
}
