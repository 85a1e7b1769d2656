/* Downloads. */
#pragma once

#include "blob/blob.h"
#include "registry/core/registry.h"

/* One of text, fd and remote says where the bytes are. */
struct download {
    const char *sha256; /* of these bytes */
    uint64_t start, size;
    const char *text; /* a metadata file */
    int fd;           /* for the caller to close; or -1 */
    const struct blob_store *remote;
    struct blob blob; /* the stored file that holds them, from `start` on */
};

/* Finds a build, its ".metadata", a bundle, a file of one, or a patch, if it may be served. Only
 * the hash, the range, and text or blob are set. */
MUST_CHECK bool download_resolve(struct txn *txn, const char *sha256, const char *filename,
                                 struct download *download);

/* The same, and opens a file on the disk. It leaves a bucket alone. */
MUST_CHECK bool download_find(struct op *op, const char *sha256, const char *filename,
                              struct download *download);

/* The same, but a file in a bucket is fetched, so that there is text or an fd. */
MUST_CHECK bool download_open(struct op *op, const char *sha256, const char *filename,
                              struct download *download);

struct signed_url {
    const char *text;
    int cache_seconds; /* how long it may be handed out again */
};

/* For a remote download that is the whole of its blob. */
struct signed_url download_sign(struct op *op, const struct download *download,
                                const char *filename);

/* Makes sure that a remote download can be read, and reads a piece of its blob. `download` is a
 * struct download. */
MUST_CHECK bool download_expect(struct op *op, const struct download *download);
MUST_CHECK bool download_read(void *download, uint64_t offset, void *bytes, size_t size);
