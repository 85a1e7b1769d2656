/* The best set for some requirements, over all the torches that it could have. */
#pragma once

#include "formats/wishes.h"
#include "registry/finder/stack_round.h"

struct stack_set {
    bool is_found;
    const char *torch;     /* chosen or kept, as a selector's value; or NULL */
    const char *torch_pin; /* the requirement that holds a torch which is no member; or NULL */
    bool doubts_torch;     /* it needs a torch, and none is known that would do */
    struct selectors view;
    struct stack_slots slots;
};

/* A torch among the machine's selectors stays. Wishes that are not hosted are left out. */
MUST_CHECK bool stack_search(struct stack_effort *effort, struct wishes wishes,
                             struct stack_set *set);
