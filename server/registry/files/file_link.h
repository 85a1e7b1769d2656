/* Where a stored file is downloaded from: the server, or the host that an export names. */
#pragma once

#include "registry/core/registry.h"

/* From the server's root. */
const char *file_link_path(struct arena *arena, const char *sha256, const char *filename);

/* For a page or a JSON document. It may be relative to the server. */
const char *file_link(const struct op *op, const char *sha256, const char *filename);

/* For a command: a whole URL. */
const char *file_url(const struct op *op, const char *sha256, const char *filename);
