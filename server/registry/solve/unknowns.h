/* What an answer took on trust. A search takes an unread wheel for the best that it could be, so
 * an answer that rests on none is the one that a server gives when it has read everything. */
#pragma once

#include "registry/index/unread.h"

struct unread_build {
    const struct build *build;
    enum reading step;
};

struct unknowns {
    struct arena *arena;
    struct strings projects; /* whose upstreams' pages bear on it */
    struct LIST_OF(struct unread_build) builds;
};

/* None of these does anything where `unknowns` is NULL. */
void unknowns_add_project(struct unknowns *unknowns, const char *project);
void unknowns_add_step(struct unknowns *unknowns, const struct build *build, enum reading step);
/* What it requires, if that is not read. */
void unknowns_add_metadata(struct unknowns *unknowns, const struct build *build);
/* That, and then as much as the view would read before it hands the build out. */
void unknowns_add_build(struct unknowns *unknowns, const struct build *build,
                        const struct selectors *view);
