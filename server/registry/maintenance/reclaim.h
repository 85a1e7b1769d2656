/* Gives up what can be had again from an upstream, in steps that a full disk has room for. */
#pragma once

#include "registry/core/registry.h"

/* Evicts a file, if it is still a cached one. The caller holds the store alone. */
MUST_CHECK bool reclaim_file(struct op *op, const char *sha256);
/* Drops a project's list of files. With `frees_name`, the project goes too if nothing is left. */
MUST_CHECK bool reclaim_list(struct op *op, const char *project, bool frees_name);
