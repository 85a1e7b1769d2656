/* The builds that a stack can be made of. Each project's are read when they are first wanted. */
#pragma once

#include "registry/solve/stack.h"

struct candidate {
    const struct build *build;
    const char *release; /* the key of its version, without the local part */
    size_t place;        /* among those of its release; the first is the best */
    bool leaves_gpu_idle, is_extension, is_yanked;
    bool is_withheld; /* it is yanked or a pre-release, and no requirement has invited it */
    /* It is unread, and newer than all that were read. So a doubt does not count against it, or
     * whatever was fetched first would be chosen for ever. */
    bool deserves_a_look;
    struct torch label; /* its release is unknown without one */

    /* The last round in which it was judged, and its dependencies under some extras. */
    size_t round;
    struct fit fit;
    const char *extras;
    struct dependencies dependencies;
};

/* Those of one project that fit the machine, newest first. */
struct candidates {
    bool is_hosted; /* if not, pip takes it from elsewhere */
    bool is_plain;  /* only their versions tell them apart, as for pip */
    struct candidate *items;
    size_t count;
};

/* What lasts from one search to the next. */
struct solver {
    struct judge_context *ctx;
    struct arena *arena;
    struct selectors machine; /* without a torch that is to go */
    struct request_lines lines;
    const struct map *as_pip; /* as in the request */
    bool follows_all; /* any hosted project that is required counts, with GPU builds or not */

    struct map candidates;
    size_t builds, depth; /* if `depth` is set, a project has only that many of its best builds */
    bool is_cut;          /* and one may have had more */
    bool has_invited;     /* a withheld candidate has become eligible */

    size_t rounds, steps;
    const char *objection, *lacking; /* the first of each that a search met; see stack_conflict */
};

/* A project that is asked for comes with its family. One that is only required counts as hosted if
 * it has builds that a resolver cannot choose among. */
MUST_CHECK bool candidates_get(struct solver *solver, const char *project, bool is_asked,
                               struct candidates **candidates);

/* pip takes a yanked version only for a pin, and a pre-release only for a requirement that names
 * one or admits nothing else. This frees those that the dependency invites. */
MUST_CHECK bool candidates_invite(struct solver *solver, const struct dependency *dependency);
