/* From a machine and some requirements to a stack: builds that work together there. */
#pragma once

#include "compat/project_notes.h"
#include "compat/stack.h"
#include "formats/machine_text.h"
#include "formats/request_lines.h"
#include "registry/core/judge_context.h"
#include "registry/solve/unknowns.h"

struct stack_request {
    struct machine machine;
    struct request_lines lines;
    bool changes_torch;     /* the machine's torch need not stay */
    bool skips_explanation; /* where there is no stack, nobody asks why */
    bool inspects;          /* the members that lie unread on upstreams are to be fetched first */
    /* For a sync: it follows all dependencies among these projects, and chooses from what the view
     * lists as pip would. Otherwise NULL. */
    const struct map *as_pip;
    struct unknowns *unknowns;        /* gets what the answer takes on trust; or NULL */
    struct request_lines constraints; /* bounds that do not ask for their projects */
    struct stack_packages placed;     /* wheels from elsewhere, which the torch must suit */
    bool takes_unhosted;              /* that nothing is hosted is a conflict, and no failure */
};

struct stack_member {
    const struct build *build;
    const char *project;     /* as it was asked for; the build may be another's of its family */
    const char *requirement; /* that it meets */
    const char *extras;      /* with commas between; perhaps empty */
    bool is_asked, needs_torch;
    struct fit fit;                   /* in the solution's view, with the reasons */
    struct dependencies dependencies; /* on this machine, under those extras */
};

struct stack_conflict {
    struct strings requirements; /* of which none can be spared; the installed torch may be one */
    const char *reason;          /* a message, like the next */
    struct strings suggestions;
    const char *lacking; /* for a sync, a requirement that no file of the view meets; or NULL */
};

/* It has members or a conflict; neither while the machine has questions. */
struct solution {
    bool is_found;
    struct LIST_OF(struct stack_member) members; /* those that were asked for come first */
    struct selectors view;                       /* the machine, with the stack's torch */
    const char *torch;     /* chosen or kept, as a selector's value; or NULL */
    const char *torch_pin; /* the requirement that holds a torch which is no member; or NULL */
    bool keeps_torch;      /* it is the machine's own */
    bool doubts_torch;     /* a torch is needed, and none is known that would do */
    struct stack_conflict conflict;
    json_t *answer;        /* set by stack_answer */
    struct solver *solver; /* what was read on the way, for as long as the context lasts */
};

/* Takes "require", any number of times, "change_torch" and "inspect". */
MUST_CHECK bool stack_request_read(struct op *op, const char *text, struct pairs parameters,
                                   struct stack_request *request);

/* The same from a body of JSON, and the part of that which a plan has too. */
MUST_CHECK bool stack_request_read_json(struct op *op, json_t *fields,
                                        struct stack_request *request);
MUST_CHECK bool stack_request_read_fields(struct op *op, json_t *fields,
                                          struct stack_request *request);

/* The solution goes to the op's arena. */
MUST_CHECK bool stack_solve(struct judge_context *ctx, const struct stack_request *request,
                            struct solution *solution);

/* Takes in every hosted project that a found stack requires, if there is such a stack. */
MUST_CHECK bool stack_widen(struct solution *solution);

/* Would "inspect" have it fetched? */
static inline bool stack_member_is_unread(const struct stack_member *member)
{
    return !build_is_inspected(member->build)
           && !project_notes_of(&member->build->package.name).supports_torch;
}

/* NULL if it has none for that project. */
static inline const struct stack_member *solution_member(const struct solution *solution,
                                                         const char *project)
{
    EACH(member, solution->members)
        if (text_equal(member->project, project))
            return member;
    return NULL;
}
