/* An upstream's pages and files under its own paths, which uv's proxy indexes need. Paths are in
 * decoded segments. */
#pragma once

#include "registry/index/index.h"

/* The path is that of one of its URLs, or else selectors and "simple"; and then a project. The page
 * has only that upstream's files, with links under /proxy/UPSTREAM/. */
MUST_CHECK bool proxy_project(struct op *op, const char *upstream, struct strings path,
                              struct index_page *page);
/* Where the file that has this path is served. */
MUST_CHECK bool proxy_file(struct op *op, const char *upstream, struct strings path,
                           const char **link);
