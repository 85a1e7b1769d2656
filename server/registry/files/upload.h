/* A file on its way in: a wheel, an sdist, a bundle or a patch. */
#pragma once

#include "blob/blob.h"
#include "registry/core/registry.h"

struct upload {
    struct op *op;
    struct blob_writer *writer;
    struct trailing_digest *blake2; /* if it was announced in time; or NULL */
};

/* Releasing the op's arena discards whatever was not committed. */
MUST_CHECK bool upload_begin(struct op *op, struct upload **upload);

/* For a file that is only read, which any reader may send. */
MUST_CHECK bool upload_begin_unkept(struct op *op, struct upload **upload);

/* Takes the next bytes; `upload` is a struct upload. */
MUST_CHECK bool upload_receive(void *upload, const void *bytes, size_t size, struct error *err);

/* Removes its temporary file now. Harmless on NULL, and on one that failed to begin. */
void upload_discard(struct upload *upload);

/* Begins one that holds the whole of an open file. */
MUST_CHECK bool upload_from_file(struct op *op, int fd, struct upload **upload);

/* For the audit log, unless the action is NULL. */
struct upload_entry {
    const char *action, *subject;
    const json_t *details;
};

MUST_CHECK bool upload_commit(struct op *op, struct txn *txn, const struct upload_entry *entry);

/* Begins a write transaction, makes every check, and writes the rows of the file. It may be called
 * more than once, and must not use the store. */
typedef bool upload_recorder(void *context, struct txn *txn, struct upload_entry *entry);

/* Stores a finished file together with its rows. Success means durable. A crash can leave a file
 * without a row, but never a row without its file. */
MUST_CHECK bool upload_store(struct upload *upload, upload_recorder *record, void *context);
