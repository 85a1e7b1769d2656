/* A file arrives in the scratch folder, whichever store it is for. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/text.h"
#include "blob/backend.h"

#define FLUSH_STEP (8 * MIB)

struct blob_writer {
    const struct blob_store *store; /* that it was synced in */
    struct digest *digest;
    char *path; /* of the temporary file; NULL once that is gone */
    struct blob blob;
    int lock_fd;
    uint64_t flushed; /* the disk is at work on this much */
};

void blob_discard(struct blob_writer *writer)
{
    if (writer->path)
        unlink(writer->path);
    writer->path = NULL;
    file_close(&writer->blob.fd);
    file_close(&writer->lock_fd);
}

static void release_writer(void *writer)
{
    blob_discard(writer);
}

/* The lock has a descriptor of its own: an inspection shares the other, and can outlive a crash. */
static bool create_file(struct blob_writer *writer, char *pattern, bool *kept, struct error *err)
{
    writer->blob.fd = mkostemp(pattern, O_CLOEXEC);
    if (writer->blob.fd < 0)
        return FAIL_ERRNO(err, "cannot create %s", pattern);
    writer->path = pattern;
    writer->lock_fd = open(pattern, O_RDONLY | O_CLOEXEC);
    return writer->lock_fd >= 0
               ? backend_claim_scratch(writer->lock_fd, kept, err)
               : errno == ENOENT || FAIL_ERRNO(err, "cannot lock a temporary file");
}

bool blob_begin(struct arena *arena, const struct blob_store *store, struct blob_writer **writer,
                struct error *err)
{
    *writer = ARENA_NEW(arena, struct blob_writer);
    **writer = (struct blob_writer){
        .digest = digest_start(arena, DIGEST_SHA256), .blob.fd = -1, .lock_fd = -1};
    for (bool kept = false; !kept;) {
        char *pattern = text_format(arena, "%s/upload-XXXXXX", store->scratch);
        blob_discard(*writer);
        /* After the pattern, so that it is released while that is still there. */
        arena_defer(arena, release_writer, *writer);
        if (!create_file(*writer, pattern, &kept, err))
            return false;
    }
    return true;
}

bool blob_write(void *context, const void *bytes, size_t size, struct error *err)
{
    struct blob_writer *writer = context;

    digest_add(writer->digest, bytes, size);
    writer->blob.size += size;
    if (!file_write(writer->blob.fd, bytes, size, err))
        return FAIL(err, err->kind, "%s: %s", writer->path, err->message);
    /* The disk works while bytes arrive. Whether it succeeds is for the sync to tell. */
    for (; writer->blob.size - writer->flushed >= FLUSH_STEP; writer->flushed += FLUSH_STEP)
        sync_file_range(writer->blob.fd, (off_t)writer->flushed, FLUSH_STEP, SYNC_FILE_RANGE_WRITE);
    return true;
}

int blob_descriptor(const struct blob_writer *writer)
{
    return writer->blob.fd;
}

struct blob blob_finish(struct blob_writer *writer)
{
    if (!writer->blob.sha256)
        writer->blob.sha256 = digest_finish(writer->digest);
    return writer->blob;
}

bool blob_sync(struct blob_writer *writer, const struct blob_store *store, struct error *err)
{
    writer->store = store;
    return store->backend->sync(store, writer->blob, err);
}

bool blob_commit(struct blob_writer *writer, struct error *err)
{
    if (!writer->store->backend->commit(writer->store, writer->blob.sha256, writer->path, err))
        return false;
    writer->path = NULL;
    return true;
}
