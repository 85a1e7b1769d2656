/* Solves, reads what the answer took on trust, and solves again, until it rests on nothing unread.
 * The cheapest reading comes first, since it may spare the dearer. */
#pragma once

#include "registry/solve/stack.h"
#include "registry/upstream/lookup.h"

typedef bool solve_function(void *context, struct op *op, const struct stack_request *request,
                            struct solution *solution);

/* It can be run many times, and fetches nothing twice. */
struct solve_loop {
    struct op *op;
    solve_function *solve;
    /* A sync's own last step, once pages, metadata and ranges teach no more; otherwise NULL. */
    bool (*sync_files)(void *context, struct op *op, const struct solution *solution,
                       const struct unknowns *unknowns, bool *is_news);
    void *context; /* of both */

    struct map looked_up; /* the projects whose pages were asked for */
    size_t names;
    struct map seen;     /* how often each fetch was ordered */
    struct map batches;  /* by project, how many older versions its next prefetch takes */
    struct arena *arena; /* of the last solution */
    bool is_pending;     /* the time ran out first */
};

struct solve_loop solve_loop_for(struct op *op, solve_function *solve, void *context);

/* The solution lasts until the next run. */
MUST_CHECK bool solve_loop_run(struct solve_loop *loop, const struct stack_request *request,
                               struct solution *solution);

/* The answers to a paste. An upstream's failure is theirs. */
MUST_CHECK bool solve_loop_stack(struct op *op, const char *text, struct pairs parameters,
                                 json_t **answer);
MUST_CHECK bool solve_loop_match(struct op *op, const char *text, struct pairs parameters,
                                 json_t **answer);
/* A stack for a request that is read already, and the judgement of a resolver's plan. */
MUST_CHECK bool solve_loop_answer(struct op *op, const struct stack_request *request,
                                  json_t **answer);
MUST_CHECK bool solve_loop_plan(struct op *op, json_t *fields, json_t **answer);
