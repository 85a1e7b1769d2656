/* The best set for one torch: a search that goes back, on a conflict, to the choice that caused it.
 */
#pragma once

#include "registry/finder/stack_shelves.h"

enum { STACK_MAX_MEMBERS = 256, STACK_ASKED = -1 };

/* A place in the set. */
struct stack_slot {
    const char *project, *extras;
    const char *text; /* the requirement that it is for */
    struct specifier versions;
    struct stack_shelf shelf;
    int parent; /* the slot that requires it, or STACK_ASKED */

    struct stack_option *chosen;
    int tier; /* lower is better: by the use of the GPU, being a final release, and the verdict */
};

struct stack_slots LIST_OF(struct stack_slot);

enum stack_torch_mode {
    STACK_WITHOUT_TORCH, /* nothing that needs one can be chosen */
    STACK_WITH_TORCH,    /* the selectors name it */
    STACK_ANY_TORCH,     /* none is known that would do, so its extensions are in doubt */
};

/* What lasts from round to round. */
struct stack_effort {
    struct stack_shelves shelves;
    size_t rounds, steps;
    const char *objection; /* the first that two builds had to each other; or NULL */
};

struct stack_round {
    struct stack_effort *effort;
    const struct selectors *selectors;
    enum stack_torch_mode mode;
    struct stack_slots slots; /* asked for, and then required; with room for STACK_MAX_MEMBERS */
    size_t number;
};

/* Gives each slot its best build, as if they all agreed. No set of this round is better. */
MUST_CHECK bool stack_round_hope(struct stack_round *round, bool *is_possible);

MUST_CHECK bool stack_round_solve(struct stack_round *round, bool *is_solved);

bool stack_slot_needs_torch(const struct stack_slot *slot);

/* Has it the newest release of its shelf, in the best tier that any round could give? */
bool stack_slot_is_flawless(const struct stack_slot *slot);
