/* Finds the view through which pip gets exactly one build. */
#pragma once

#include "registry/core/snapshot.h"

/* `*found` is false if every view could give another build, or lacks one of the requirements. */
MUST_CHECK bool exact_view_of(struct snapshot *snapshot, struct arena *scratch,
                              const struct build *build, struct strings requirements,
                              struct selectors *view, bool *found);

/* Can pip get all of them through the view, or through its redirects upstream? */
MUST_CHECK bool exact_view_supplies(struct snapshot *snapshot, struct arena *scratch,
                                    const struct selectors *view, struct strings requirements,
                                    bool *supplies);
