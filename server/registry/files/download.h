/* Downloads. */
#pragma once

#include "catalog/upstream_file_rows.h"
#include "registry/files/locate.h"

#define METADATA_SUFFIX ".metadata"

/* One of text, fd, a remote location and a source says where the bytes are. */
struct download {
    const char *sha256; /* of these bytes */
    uint64_t start, size;
    const char *text;                   /* a metadata file */
    int fd;                             /* for the caller to close; or -1 */
    struct location location;           /* of the stored file that holds them, from `start` on */
    const struct upstream_file *source; /* if they are not here */
    bool is_metadata, is_inspected;     /* with a source, like the next */
    bool is_linked;                     /* its client is to get it from the upstream */
    bool is_cached, is_build;
};

/* Finds a build, its ".metadata", a bundle, a file of one, or a patch, if it may be served. Only
 * the hash, the range, and text or the location's blob are set. */
MUST_CHECK bool download_resolve(struct txn *txn, const char *sha256, const char *filename,
                                 struct download *download);

/* The same, and opens a file on the disk. It leaves a bucket alone. */
MUST_CHECK bool download_find(struct op *op, const char *sha256, const char *filename,
                              struct download *download);

/* The same, but a file in a bucket is fetched, so that there is text or an fd. */
MUST_CHECK bool download_open(struct op *op, const char *sha256, const char *filename,
                              struct download *download);
