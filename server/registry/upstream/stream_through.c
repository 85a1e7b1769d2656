#include "registry/upstream/relay.h"

#include <unistd.h>

#include "base/date.h"
#include "registry/upstream/transfer.h"

#define LARGEST_PIECE (8 * MIB)
/* A range that starts this far ahead of a transfer is reached in time. */
#define FAR (64 * MIB)

/* In milliseconds. pip gives up after 15 seconds. A transfer that stalls ends by itself. */
enum { WAIT_FOR_ANSWER = 12000, WAIT_FOR_BYTES = 3600000 };

static int64_t soon(void)
{
    return date_milliseconds() + WAIT_FOR_ANSWER;
}

static bool run(struct op *op, struct errand_order order, struct errand **errand)
{
    return errand_check_writer(op) && errand_join(op, order, soon(), errand)
           && errand_await(op, *errand, soon());
}

bool relay_open(struct op *op, const struct download *download, struct relay *relay)
{
    const struct upstream_file *file = download->source;

    *relay = (struct relay){op, file, .size = -1};
    if (!download->is_linked || op->registry->is_offline)
        return errand_check_writer(op);
    relay->link = file->url;
    /* What is used gets inspected, if there is room for that. */
    if (!download->is_inspected && !op->registry->is_replica)
        errand_send(op, transfer_order(op->arena, file, false));
    return true;
}

/* Bytes without a hash may differ from one transfer to the next, so a resume must not join two. */
static void describe(struct relay *relay, const struct errand *errand, struct progress progress)
{
    relay->size = progress.size;
    relay->etag = progress.size < 0 ? NULL
                  : relay->file->sha256
                      ? relay->file->sha256
                      : text_format(relay->op->arena, "%s-%lld", relay->file->stand_in,
                                    (long long)errand->started);
}

static bool await_answer(struct relay *relay, struct errand *errand)
{
    struct progress progress = errand_follow(errand, 0, soon());

    if (!progress.has_begun || (progress.is_done && !progress.is_whole))
        return errand_await(relay->op, errand, 0)
               && FAIL(relay->op->err, ERROR_UNAVAILABLE, "the transfer has ended; try again");
    relay->errand = errand;
    describe(relay, errand, progress);
    return true;
}

bool relay_whole(struct relay *relay)
{
    struct op *op = relay->op;
    struct errand *errand = relay->errand;

    return (errand
            || errand_join(op, transfer_order(op->arena, relay->file, false), soon(), &errand))
           && await_answer(relay, errand);
}

/* A URL that is signed for GET may refuse HEAD. */
bool relay_measure(struct relay *relay)
{
    struct errand *errand =
        errand_find(relay->op, transfer_order(relay->op->arena, relay->file, false).key);

    relay->has_ranges = true;
    if (errand)
        return await_answer(relay, errand);
    if (!run(relay->op, transfer_order_piece(relay->op->arena, relay->file, 0, 1), &errand))
        return false;
    relay->has_ranges = errand_follow(errand, 0, 0).is_whole;
    describe(relay, errand, errand_follow(errand, 0, 0));
    return true;
}

/* A piece is not checked. So a file that was once wrong gets none, or a client could finish it. */
bool relay_range(struct relay *relay, uint64_t first, uint64_t end)
{
    struct progress progress =
        relay->errand ? errand_follow(relay->errand, 0, 0) : (struct progress){0};
    bool is_near = !first || progress.is_whole || (relay->errand && end <= progress.ready);
    struct errand *piece;

    if (!is_near && relay->has_ranges && end - first <= LARGEST_PIECE
        && !errands_distrusts(relay->op->registry->errands, relay->file->id)) {
        if (!run(relay->op, transfer_order_piece(relay->op->arena, relay->file, first, end),
                 &piece))
            return false;
        struct progress got = errand_follow(piece, 0, 0);
        if (got.is_whole && got.size == relay->size) {
            relay->errand = piece;
            relay->start = first;
            return true;
        }
    }
    if (!relay_whole(relay))
        return false;
    relay->etag = is_near || first <= progress.ready + FAR ? relay->etag : NULL;
    return true;
}

ssize_t relay_await(void *context, uint64_t offset)
{
    enum { GATHER_MICROSECONDS = 500, FEW_BYTES = 64 * KIB };
    struct relay *relay = context;
    uint64_t at = offset - relay->start;

    if (!relay->errand)
        return -1;
    struct progress progress =
        errand_follow(relay->errand, at + 1, date_milliseconds() + WAIT_FOR_BYTES);
    /* A few bytes are not worth a hand-over. */
    if (at && !progress.is_whole && progress.ready < at + FEW_BYTES) {
        usleep(GATHER_MICROSECONDS);
        progress = errand_follow(relay->errand, 0, 0);
    }
    if (progress.ready <= at || (progress.is_done && !progress.is_whole))
        return progress.is_whole ? 0 : -1;
    relay->fd = progress.fd;
    return (ssize_t)(progress.ready - at);
}

ssize_t relay_read(void *context, uint64_t offset, void *bytes, size_t size)
{
    const struct relay *relay = context;

    return file_read_at(relay->fd, offset - relay->start, bytes, size) ? (ssize_t)size : -1;
}

static bool read_stored_metadata(struct op *op, struct download *download, bool *is_offered)
{
    AUTO_TXN struct txn txn = {0};
    struct upstream_file file;
    const char *text;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_file_rows_get(&txn, download->source->id, &file)
        || !upstream_file_rows_metadata(&txn, file.id, &text))
        return false;
    *is_offered = file.metadata_sha256;
    if (text)
        *download =
            (struct download){file.metadata_sha256, .size = strlen(text), .text = text, .fd = -1};
    return true;
}

bool relay_metadata(struct op *op, const char *sha256, const char *filename,
                    struct download *download)
{
    const struct upstream_file *file = download->source;
    struct errand *errand;
    bool is_offered;

    if (!read_stored_metadata(op, download, &is_offered)
        || (download->source && is_offered
            && !(run(op, transfer_order_metadata(op->arena, file), &errand)
                 && read_stored_metadata(op, download, &is_offered))))
        return false;
    /* The client's page may have offered it, and a 404 would end the installation. */
    if (download->source && text_ends(file->filename, ".whl") && !download->is_inspected
        && !(run(op, transfer_order(op->arena, file, false), &errand)
             && download_find(op, sha256, filename, download)))
        return false;
    return !download->source
           || FAIL(op->err, ERROR_NOT_FOUND, "only wheels that can be read have a metadata file");
}
