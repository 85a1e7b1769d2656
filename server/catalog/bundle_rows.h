/* Bundles in the catalog, and the other stored files that are no builds. */
#pragma once

#include "catalog/catalog.h"
#include "pkg/package.h"

struct bundle {
    int64_t id;
    const char *sha256;
    uint64_t size;
    const char *name, *version;
    const char *projects; /* a glob */
    const char *dest, *uploaded;
    struct package package;
    json_t *libraries; /* as in inspect/bundle.h */
    bool is_narrowed;  /* it is for hidden projects too, which `projects` then lacks */
};

struct bundles LIST_OF(struct bundle);

/* Some bytes of a blob. */
struct attachment {
    const char *projects; /* that it is for: a glob */
    const char *blob;
    uint64_t blob_size, start, size;
};

struct attachments LIST_OF(struct attachment);

/* The last uploaded first. */
MUST_CHECK bool bundle_rows_all(struct txn *txn, struct bundles *bundles);

/* Inserts one whose id is 0, with its files, and sets the id. Otherwise saves projects and dest. */
MUST_CHECK bool bundle_rows_save(struct txn *txn, struct bundle *bundle, const json_t *files);

/* [{"path", "link", "sha256", "size"}] */
MUST_CHECK bool bundle_rows_files(struct txn *txn, const struct bundle *bundle, json_t **files);

MUST_CHECK bool bundle_rows_remove(struct txn *txn, const struct bundle *bundle);

/* The bundles, files of bundles and patches with that hash and base name. */
MUST_CHECK bool bundle_rows_attachments(struct txn *txn, const char *sha256, const char *filename,
                                        struct attachments *attachments);
