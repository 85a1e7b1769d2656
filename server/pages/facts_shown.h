/* The facts of a build or bundle as rows, for pages. All give new references. */
#pragma once

#include "compat/torch_builds.h"
#include "pkg/package.h"

/* [{"key", "label", "value", "term", "source"}]. A value that is one of our words is a "term", to
 * be translated. A fact that is unknown has neither, and is left out where it cannot matter. */
json_t *facts_shown_rows(const char *language, const struct package *package);

/* [{"key", "label", "ours", "theirs"}] for each fact in which they differ, each side a row. */
json_t *facts_shown_differences(struct facts ours, struct facts theirs);

/* {"running": [{"cc", "verdict", "count", "names"}], "failing": "7.0, 7.5"}; null unless
 * its GPU code is known. */
json_t *facts_shown_gpus(const struct package *package, struct torch_builds torches);
