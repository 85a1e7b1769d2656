/* The files and links of a bundle. Private to the files behind bundle.h. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "inspect/member_scan.h"

#define BUNDLE_MANIFEST "MANIFEST.sha256"

struct tree_entry {
    const char *packed_path; /* as it came, cleaned; its name in the spool */
    const char *path;        /* without a top folder that was dropped */
    const char *link;        /* its target, if it is a link */
    bool hard;               /* `link` is a packed path */
    bool executable;
    const char *sha256;
};

struct tree LIST_OF(struct tree_entry); /* by path, once settled */

MUST_CHECK bool tree_write_header(struct archive *out, const char *path, const char *link,
                                  bool executable, int64_t size, struct error *err);
MUST_CHECK bool tree_write(void *out, const void *bytes, size_t size, struct error *err);
bool tree_fail_to_write(struct archive *out, struct error *err);

/* Lists a tar, tar.gz or zip, and copies its regular files into an uncompressed zip, which is what
 * the member scan reads. */
MUST_CHECK bool tree_spool(struct arena *arena, const struct inspect_input *input, int zip_fd,
                           struct tree *tree, struct error *err);

/* Drops a single top folder, and refuses whatever could reach outside the destination. */
MUST_CHECK bool tree_settle(struct arena *arena, struct tree *tree, struct error *err);

/* The regular file that an entry is, or leads to through links; or NULL. */
const struct tree_entry *tree_resolve(struct tree tree, const struct tree_entry *entry);
