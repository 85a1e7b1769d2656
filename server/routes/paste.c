/* Routes that read pasted text, which is neither stored nor logged. */
#include "formats/saved_text.h"
#include "registry/finder/diagnose.h"
#include "registry/upstream/asking.h"
#include "routes/handlers.h"
#include "routes/plan.h"

#define PLAN_TYPE "text/tab-separated-values"

static bool read_paste(struct call *call, const char **text)
{
    struct buffer *body = &call->request->body;

    return saved_text_decode(call->op.arena, buffer_text(body), body->size, text, call->op.err);
}

static bool send_answer(struct call *call, json_t *answer,
                        const char *(*as_plan)(struct arena *, json_t *))
{
    static const char *const offers[] = {"application/json", PLAN_TYPE};

    if (request_negotiate(call->request, offers, COUNT_OF(offers)) < 1)
        return call_json(call, answer);
    response_text(call->request, PLAN_TYPE "; charset=utf-8", as_plan(call->op.arena, answer));
    return true;
}

bool paste_match_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text) && asking_match(&call->op, text, call->request->query, &answer)
           && send_answer(call, answer, plan_of_match);
}

bool paste_diagnose_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text)
           && diagnose_text(&call->op, text, pairs_get(call->request->query, "project"), &answer)
           && send_answer(call, answer, plan_of_findings);
}

bool paste_stack_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text) && asking_stack(&call->op, text, call->request->query, &answer)
           && call_json(call, answer);
}
