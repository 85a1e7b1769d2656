/* Telling an uploader of libraries that nobody supplies. */
#pragma once

#include "registry/core/snapshot.h"

MUST_CHECK bool unsupplied_warn(struct snapshot *snapshot, const struct build *build);
