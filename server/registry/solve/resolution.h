/* Judges the plan that pip or uv has resolved, or a lock: each member beside the plan's own torch,
 * and the members beside each other. It chooses nothing. */
#pragma once

#include "registry/solve/member_input.h"
#include "registry/solve/stack.h"

struct resolution_request {
    struct stack_request wishes; /* the machine, and what was asked for */
    struct given_members members;
};

struct resolved_member {
    const struct given_member *given;
    const struct build *build;     /* NULL unless the server has it */
    const struct package *package; /* that build's, or else as it was given */
    bool is_asked, is_source;
    bool needs_file; /* only its bytes would settle its verdict */
    struct strings extras;
    struct dependencies dependencies;
    struct fit fit;
};

struct problem {
    const char *kind, *project;
    const char *reason, *cure; /* messages; the cure may be NULL */
};

struct resolution {
    struct LIST_OF(struct resolved_member) members; /* without those that a marker rules out */
    struct map places;                              /* by project, from 1 */
    struct selectors view;                          /* the machine, with the plan's torch */
    const char *torch;                              /* as a selector's value; or NULL */
    bool brings_torch;
    struct LIST_OF(struct problem) problems;
};

MUST_CHECK bool resolution_request_read(struct op *op, json_t *fields,
                                        struct resolution_request *request);

/* `unknowns` may be NULL. */
MUST_CHECK bool resolution_judge(struct judge_context *ctx,
                                 const struct resolution_request *request,
                                 struct unknowns *unknowns, struct resolution *resolution);

/* NULL if it has none of that project. */
struct resolved_member *resolution_member(const struct resolution *resolution, const char *project);

/* Is it a build for a GPU or for torch, torch itself, or one of the wheels that torch runs on? */
bool resolution_is_for_gpu(const struct resolved_member *member);

/* "NAME VERSION" */
const char *resolution_title(struct arena *arena, const struct package *package);
