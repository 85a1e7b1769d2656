/* The builds that a stack can be made of. Each project's are read when they are first wanted. */
#pragma once

#include "registry/solve/stack.h"

struct candidate {
    const struct build *build;
    const char *release; /* the key of its version, without the local part */
    size_t place;        /* among those of its release; the first is the best */
    bool leaves_gpu_idle, is_extension, is_yanked;
    bool is_withheld; /* it is yanked or a pre-release, and no requirement has invited it */
    bool is_unusual;  /* an upstream's, for another system than the machine is taken to have */
    const struct build *unread_twin; /* as in the view of a sync */
    struct torch label;              /* its release is unknown without one */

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
    const struct map *as_pip;  /* as in the request */
    struct unknowns *unknowns; /* likewise */
    bool follows_all; /* any hosted project that is required counts, with GPU builds or not */

    struct map candidates;
    struct map outlooks;  /* by requirement */
    size_t builds, depth; /* if `depth` is set, a project has only that many of its best builds */
    bool is_cut;          /* and one may have had more */
    bool has_invited;     /* a withheld candidate has become eligible */

    struct request_lines constraints; /* as in the request, like the next */
    struct stack_packages placed;

    size_t rounds, steps;
    const char *objection, *lacking; /* the first of each that a search met; see stack_conflict */
};

/* A project that is asked for comes with its family. */
MUST_CHECK bool candidates_get(struct solver *solver, const char *project, bool is_asked,
                               struct candidates **candidates);

static inline struct dependency request_line_dependency(const struct request_line *line)
{
    return (struct dependency){line->requirement.project, line->requirement.extras,
                               line->requirement.specifier, line->versions};
}

/* The same, within the solver's constraints. */
struct dependency candidates_constrain(const struct solver *solver, struct dependency wanted);

/* What becomes of one requirement, whatever the others. */
struct outlook {
    /* The newest admitted wheel for the machine's Python and system, whether it runs or not. NULL
     * if there is none, or no upstream has the project. */
    const struct build *newest;
    const struct build *sample; /* that, or else the newest of any version; it tells if it joins */
    bool is_source;             /* pip would take an upstream's sdist, and so it is left to pip */
    /* It gets a slot. One that is only required does if a resolver could not choose its build. */
    bool joins;
};

/* As in an outlook, but of a hosted project too. Fails if the project is not known. */
MUST_CHECK bool candidates_newest(struct solver *solver, const struct dependency *wanted,
                                  const struct build **newest);

MUST_CHECK bool candidates_outlook(struct solver *solver, const struct dependency *wanted,
                                   bool is_asked, struct outlook *outlook);

/* Notes what must be read of a found stack's members, and to know which others join it. */
MUST_CHECK bool candidates_note_unread(struct solver *solver, const struct solution *solution);

/* Is the verdict in doubt for want of this torch's exports, which reading it would give? */
bool candidates_await_exports(const struct build *torch, const struct fit *fit);

/* pip takes a yanked version only for a pin, and a pre-release only for a requirement that names
 * one or admits nothing else. This frees those that the dependency invites. */
MUST_CHECK bool candidates_invite(struct solver *solver, const struct dependency *dependency);
