/* The best stack for some requirements, over all the torches that it could have. */
#pragma once

#include "registry/finder/stack_solver.h"

/* A torch among the machine's selectors stays. Wishes that are not hosted are left out. The members
 * have no verdicts yet, and there is no conflict. */
MUST_CHECK bool solver_search(struct solver *solver, struct wishes wishes,
                              struct solution *solution);
