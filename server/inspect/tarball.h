/* A tar.gz, for libarchive. Its own gzip filter checks no CRC, so it gets the tar already inflated.
 */
#pragma once

#include <archive.h>

#include "inspect/inflater.h"
#include "inspect/inspect.h"

struct tarball {
    const struct inspect_input *input;
    struct archive *archive;
    struct inflater *inflater;
    uint64_t offset, members, expanded;
    struct error failure;
};

/* Hands any reader or writer of libarchive's to the arena, and returns it. */
struct archive *tarball_keep(struct arena *arena, struct archive *archive);

/* The arena closes the archive. The tarball must stay where it is. */
MUST_CHECK bool tarball_open(struct arena *arena, const struct inspect_input *input,
                             struct tarball *tarball, struct error *err);

/* Checks the CRC, which comes after the tar's end. */
MUST_CHECK bool tarball_finish(struct tarball *tarball, struct error *err);

/* Reports why libarchive failed, and returns false. */
bool tarball_refuse(const struct tarball *tarball, struct error *err);
