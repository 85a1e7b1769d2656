/* The builds that a set can be made of, project by project. Each is read when it is first wanted.
 */
#pragma once

#include "compat/stack.h"
#include "registry/core/snapshot.h"

struct stack_option {
    const struct build *build;
    const char *release; /* the key of its version, without the local part */
    size_t place;        /* in a match */
    bool leaves_gpu_idle, is_extension;
    /* It is unread, and newer than all that were read. So a doubt does not count against it, or
     * whatever was fetched first would be chosen for ever. */
    bool deserves_a_look;
    struct torch label; /* its release is unknown without one */

    /* The search's own: the last round in which it was judged, and its needs under some extras. */
    size_t round;
    struct fit fit;
    const char *extras;
    struct stack_part part;
};

/* Those that are stable and fit the machine, newest first. */
struct stack_shelf {
    bool is_hosted; /* if not, pip takes it from elsewhere */
    struct stack_option *items;
    size_t count;
};

struct stack_shelves {
    struct snapshot *snapshot;
    const struct selectors *machine;
    struct map by_name;
    size_t builds;
    size_t depth;     /* if it is set, a shelf has only that many of its best builds */
    bool is_cut;      /* and one may have had more */
    bool follows_all; /* any hosted project that is required counts, with GPU builds or without */
};

struct stack_shelves stack_shelves_for(struct snapshot *snapshot, const struct selectors *machine);

/* Empties them, to be read again with all of their builds. */
void stack_shelves_uncut(struct stack_shelves *shelves);

/* A project that is asked for comes with its family. One that is only required counts as hosted if
 * it has builds that a resolver cannot choose among. */
MUST_CHECK bool stack_shelves_get(struct stack_shelves *shelves, const char *project, bool is_asked,
                                  struct stack_shelf **shelf);
