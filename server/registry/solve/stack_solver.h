/* The search for the best stack. stack_solver.c explains the method and its terms. */
#pragma once

#include "registry/solve/stack_candidates.h"

enum { MAX_STACK_MEMBERS = 256, MAX_SYNC_MEMBERS = 2048, NO_SLOT = -1 };

/* What counts against a candidate. All zeros is nothing. For a stack, they are added up. */
struct flaws {
    int is_yanked, is_sdist, leaves_gpu_idle, is_prerelease, rank, kernels;
    int outruns_driver; /* only where it is required, so no stack counts it */
};

struct slot {
    struct dependency wanted;
    const char *text; /* the requirement as it was asked for; or NULL */
    struct candidates candidates;
    int parent; /* the slot that requires it; NO_SLOT for torch and for what was asked for */
    int base;   /* the slot to whose build it only adds extras; or NO_SLOT */

    struct candidate *chosen;
    struct stack_part part;
    struct flaws flaws;
    /* A release that gave way since something that it needs cannot run here. No older one may get
     * round that by lacking one of its extras. Otherwise NULL. */
    const struct package *thwarted;
};

struct slots LIST_OF(struct slot);

enum torch_mode {
    TORCH_NONE,     /* nothing that needs one can be chosen */
    TORCH_NAMED,    /* the view names it */
    TORCH_UNKNOWN,  /* none is known that would do, so its extensions are in doubt */
    TORCH_ORDINARY, /* it is a project like any other */
};

struct round {
    struct solver *solver;
    const struct selectors *view;
    enum torch_mode mode;
    struct slots slots; /* asked for, and then required; with room for solver_room */
    size_t number;
    const struct build *torch; /* that the view names, if it has a slot; or NULL */
};

static inline size_t solver_room(const struct solver *solver)
{
    return solver->as_pip ? MAX_SYNC_MEMBERS : MAX_STACK_MEMBERS;
}

/* Below 0 if the left is the better. */
int flaws_compare(struct flaws left, struct flaws right);

/* Gives each slot its best build, as if they all agreed. No stack of this round is better. */
MUST_CHECK bool round_hope(struct round *round, bool *is_possible);

MUST_CHECK bool round_solve(struct round *round, bool *is_solved);

/* Marks a new slot as thwarted, if the newest release that it admits does not run. */
void slot_begin(struct solver *solver, struct slot *slot, struct outlook outlook);

bool slot_needs_torch(const struct slot *slot);

/* Does it require anything under that extra? */
bool stack_has_extra(const struct package *package, const char *extra);

/* Why a build cannot be had: it, or something that it requires, does not run. */
struct cause {
    const char *reason; /* a message; NULL if the trouble lies elsewhere */
    const struct build *unfit;
    struct fit fit; /* of that */
};

MUST_CHECK bool stack_cause_of(struct solver *solver, const struct build *build, const char *extras,
                               struct cause *cause);

/* Over all the torches that a stack could have. A torch among the machine's selectors stays.
 * Projects that are not hosted are left out. The members have no verdicts yet, and there is no
 * conflict. */
MUST_CHECK bool solver_search(struct solver *solver, struct request_lines lines,
                              struct solution *solution);

/* When there is no stack: which requirements cannot meet, and the smallest change that helps. */
MUST_CHECK bool stack_conflict_find(struct solver *solver, struct stack_conflict *conflict);

/* The machine without what it says of its torch. */
MUST_CHECK bool stack_without_torch(struct op *op, const struct selectors *machine,
                                    struct selectors *bare);
