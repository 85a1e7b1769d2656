/* Advice that goes with a stack or a plan: the name that uses this GPU, and the source that would
 * help. */
#pragma once

#include "registry/solve/stack.h"

struct note {
    const char *kind, *project;
    const char *text;                 /* a message */
    const char *requirement, *source; /* that it offers; or NULL */
};

struct notes LIST_OF(struct note);

/* The first requirement of the table of intents that has a stack for this machine; or NULL. With
 * `keeps_project`, only the line's own project under other extras counts. */
MUST_CHECK bool notes_find_intent(struct judge_context *ctx, const struct stack_request *request,
                                  const struct request_line *line, bool keeps_project,
                                  const char **requirement);

/* `chosen` is what the line gets, or NULL; and `fit` its verdict. */
MUST_CHECK bool notes_add_intent(struct judge_context *ctx, const struct stack_request *request,
                                 const struct request_line *line, const struct package *chosen,
                                 enum verdict verdict, struct notes *notes);

/* If a known source that is not turned on has builds of the project for such a machine. */
MUST_CHECK bool notes_add_source(struct judge_context *ctx, const struct selectors *machine,
                                 const char *project, struct notes *notes);

/* The same, if that torch is for another accelerator than the machine has. */
MUST_CHECK bool notes_add_torch_source(struct judge_context *ctx, const struct selectors *machine,
                                       const char *torch, struct notes *notes);

/* A new reference. */
json_t *notes_describe(const struct op *op, struct notes notes);

/* Passes on all but whole files, which advice is not worth. */
void notes_pass_on(const struct unknowns *from, struct unknowns *to);
