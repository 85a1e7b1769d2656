/* Where a stored file is downloaded from: the server, or the host that an export names. */
#pragma once

#include "catalog/build_rows.h"
#include "compat/selectors.h"
#include "registry/core/registry.h"

/* For a page or a JSON document. It may be relative to the server. */
const char *file_link(const struct op *op, const char *sha256, const char *filename);

/* For a command: a whole URL. */
const char *file_url(const struct op *op, const char *sha256, const char *filename);
/* The same two for a build. A static site sends its visitors to a linked one's own URL. */
const char *file_link_of(const struct op *op, const struct build *build);
const char *file_url_of(const struct op *op, const struct build *build);

/* In the place of a hash, it means whichever file of that name is the view's best. */
#define FILE_LINK_BEST_TWIN "best"

/* What a link that carries the view has after the server's own path, such as "/gpu=a100". */
const char *file_link_view(struct arena *arena, const struct selectors *view);
const char *file_link_in_view(const struct op *op, const char *view, const char *key,
                              const char *filename);
/* Where that would go in a text that has the usual link to that file; or NULL. */
const char *file_link_find(const char *text, const char *key);
