/* Solves, fetches what is unread of the solution, and solves again, until nothing new is learnt.
 * An unread build seems to require nothing, so what is fetched can only rule choices out. */
#pragma once

#include "registry/solve/stack.h"
#include "registry/upstream/lookup.h"

typedef bool solve_function(struct op *op, const struct stack_request *request,
                            struct solution *solution);

/* It can be run many times, and fetches nothing twice. */
struct solve_loop {
    struct op *op;
    solve_function *solve;
    /* A sync's own last step, once pages and metadata teach no more; otherwise NULL. */
    bool (*sync_files)(void *context, struct op *op, const struct solution *solution,
                       bool *is_news);
    void *context;

    struct map looked_up; /* the projects whose pages were asked for */
    size_t names;
    struct map seen;     /* unread builds, and fetches that were ordered */
    struct map batches;  /* by project, how many older versions its next prefetch takes */
    struct arena *arena; /* of the last solution */
    bool is_pending;     /* the time or the rounds ran out first */
};

struct solve_loop solve_loop_for(struct op *op, solve_function *solve);

/* The solution lasts until the next run. */
MUST_CHECK bool solve_loop_run(struct solve_loop *loop, const struct stack_request *request,
                               struct solution *solution);

/* The answers to a paste. They fetch pages and metadata, and wheels only under "inspect". */
MUST_CHECK bool solve_loop_stack(struct op *op, const char *text, struct pairs parameters,
                                 json_t **answer);
MUST_CHECK bool solve_loop_match(struct op *op, const char *text, struct pairs parameters,
                                 json_t **answer);
