/* A newer release that comes as source beats an older wheel, as it does for pip. */
#pragma once

#include "pkg/specifier.h"
#include "registry/core/judge_context.h"

/* The upstream's sdist of the newest release that the machine's view lists, if that is one of the
 * versions and after `floor`, which is a version_key or "". Otherwise NULL. */
MUST_CHECK bool source_release_find(struct judge_context *ctx, const struct selectors *machine,
                                    const char *project, const struct specifier *versions,
                                    const char *floor, const struct build **sdist);
