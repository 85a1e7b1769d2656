/* Where the bytes of a build, bundle or patch are, and the one way to read them. Links need no
 * location: they lead to the server, which locates the file when it is asked for. */
#pragma once

#include "blob/blob.h"
#include "registry/core/registry.h"

struct location {
    const struct blob_store *store;
    struct blob blob;
};

MUST_CHECK bool locate(struct op *op, struct txn *txn, const char *sha256, uint64_t size,
                       struct location *location);

/* If so, the calls below wait on the network: make them outside a transaction. */
bool locate_is_remote(const struct location *location);

/* The caller closes it. */
MUST_CHECK bool locate_open(const struct location *location, int *fd, struct error *err);

/* Makes sure that the file can be read, and reads a piece of it as response.read does. `location`
 * is a struct location.
 */
MUST_CHECK bool locate_expect(const struct location *location, struct error *err);
ssize_t locate_read(void *context, uint64_t offset, void *bytes, size_t size);

struct direct_url {
    const char *text;
    int cache_seconds; /* how long it may be handed out again */
};

/* Where a client can get a remote file itself. */
struct direct_url locate_url(struct op *op, const struct location *location, const char *filename);
