#include "registry/files/download.h"

#include "registry/core/snapshot.h"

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
                                      .location.blob = {build->sha256, build->size, -1}};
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
            *download =
                (struct download){sha256, attachment->start, attachment->size, .fd = -1,
                                  .location.blob = {attachment->blob, attachment->blob_size, -1}};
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

bool download_find(struct op *op, const char *sha256, const char *filename,
                   struct download *download)
{
    AUTO_TXN struct txn txn = {0};
    struct location *location = &download->location;

    if (!op_begin(op, &txn, TXN_READ) || !download_resolve(&txn, sha256, filename, download))
        return false;
    return !location->blob.sha256
           || (locate(op, &txn, location->blob.sha256, location->blob.size, location)
               && (locate_is_remote(location) || locate_open(location, &download->fd, op->err)));
}

bool download_open(struct op *op, const char *sha256, const char *filename,
                   struct download *download)
{
    return download_find(op, sha256, filename, download)
           && (!locate_is_remote(&download->location)
               || locate_open(&download->location, &download->fd, op->err));
}
