#include "registry/files/download.h"

#include "base/log.h"
#include "registry/core/snapshot.h"
#include "registry/files/store.h"

enum { MINUTE = 60, DAY = 24 * 60 * MINUTE };

static bool is_name_of(const struct build *build, const char *filename)
{
    const char *suffix = text_after(filename, build->package.name.text);

    return text_equal(suffix, "") || text_equal(suffix, ".metadata");
}

static bool find_in_build(struct txn *txn, const char *sha256, const char *filename,
                          struct download *download)
{
    struct build *build;

    if (!snapshot_find(txn, sha256, false, &build)
        || !offer_check_project(txn, build->package.name.project))
        return false;
    if (!is_name_of(build, filename))
        return FAIL(txn->err, ERROR_NOT_FOUND, "the file with this hash is named %s",
                    build->package.name.text);
    if (text_equal(filename, build->package.name.text)) {
        *download = (struct download){build->sha256, 0, build->size, .fd = -1,
                                      .blob = {build->sha256, build->size, -1}};
        return true;
    }
    *download = (struct download){.sha256 = build->metadata_sha256, .fd = -1};
    return build_rows_metadata(txn, build, &download->text, &download->size);
}

static bool find_in_attachments(struct txn *txn, const char *sha256, struct attachments attachments,
                                struct download *download)
{
    struct quarantine quarantine;

    if (!offer_read_quarantine(txn, &quarantine))
        return false;
    EACH(attachment, attachments) {
        if (offer_serves(offer_of_attachment(&quarantine, attachment->projects))) {
            *download = (struct download){sha256, attachment->start, attachment->size, .fd = -1,
                                          .blob = {attachment->blob, attachment->blob_size, -1}};
            return true;
        }
    }
    return FAIL(txn->err, ERROR_FORBIDDEN,
                "the projects that this file is for are quarantined, so it is not served");
}

/* Anyone can attach a copy of a build's bytes. That gives no say over the build's own addresses,
 * and no way around its quarantine. */
bool download_resolve(struct txn *txn, const char *sha256, const char *filename,
                      struct download *download)
{
    struct attachments attachments;
    struct build *build;

    if (!bundle_rows_attachments(txn, sha256, filename, &attachments))
        return false;
    if (!attachments.count)
        return find_in_build(txn, sha256, filename, download);
    if (!build_rows_find(txn, sha256, &build))
        return false;
    if (build && is_name_of(build, filename))
        return find_in_build(txn, sha256, filename, download);
    return (!build || offer_check_project(txn, build->package.name.project))
           && find_in_attachments(txn, sha256, attachments, download);
}

static bool open_blob(struct op *op, const struct blob_store *store, struct download *download)
{
    return blob_open(store, download->blob.sha256, download->blob.size, &download->fd, op->err);
}

bool download_find(struct op *op, const char *sha256, const char *filename,
                   struct download *download)
{
    AUTO_TXN struct txn txn = {0};
    const struct blob_store *store;

    if (!op_begin(op, &txn, TXN_READ) || !download_resolve(&txn, sha256, filename, download))
        return false;
    /* A server that knows of no bucket outlives a move, for as long as the disk has the files. */
    if (!download->blob.sha256
        || (!op->registry->bucket && open_blob(op, op->registry->blobs, download)))
        return true;
    if (!store_find(op, &txn, &store))
        return false;
    download->remote = blob_store_is_remote(store) ? store : NULL;
    return download->remote || open_blob(op, store, download);
}

bool download_open(struct op *op, const char *sha256, const char *filename,
                   struct download *download)
{
    return download_find(op, sha256, filename, download)
           && (!download->remote || open_blob(op, download->remote, download));
}

/* A public file keeps one URL for a day, so that caches keyed by URL can serve it. A private file's
 * URL stands in for a token, so it is brief. Both start early, for a store whose clock is behind.
 */
struct signed_url download_sign(struct op *op, const struct download *download,
                                const char *filename)
{
    bool private = op->registry->private;
    time_t early = time(NULL) - 5 * MINUTE;

    return (struct signed_url){blob_signed_url(download->remote, op->arena, download->blob.sha256,
                                               filename, private ? early : early - early % DAY,
                                               private ? 15 * MINUTE : 2 * DAY),
                               private ? 0 : 60 * MINUTE};
}

bool download_expect(struct op *op, const struct download *download)
{
    return blob_expect(download->remote, download->blob, op->err);
}

bool download_read(void *context, uint64_t offset, void *bytes, size_t size)
{
    const struct download *download = context;
    struct error err;

    if (blob_read(download->remote, download->blob.sha256, offset, bytes, size, &err))
        return true;
    log_line("cannot relay %s: %s", download->sha256, err.message);
    return false;
}
