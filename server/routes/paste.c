/* Routes that read pasted text, which is neither stored nor logged. */
#include "formats/saved_text.h"
#include "registry/finder/diagnose.h"
#include "registry/upstream/solve_loop.h"
#include "routes/handlers.h"

static bool read_paste(struct call *call, const char **text)
{
    struct buffer *body = &call->request->body;

    return saved_text_decode(call->op.arena, buffer_text(body), body->size, text, call->op.err);
}

bool paste_match_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text)
           && solve_loop_match(&call->op, text, call->request->query, &answer)
           && call_json(call, answer);
}

bool paste_diagnose_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text)
           && diagnose_text(&call->op, text, pairs_get(call->request->query, "project"), &answer)
           && call_json(call, answer);
}

bool paste_stack_post(struct call *call)
{
    const char *text;
    json_t *answer;

    return read_paste(call, &text)
           && solve_loop_stack(&call->op, text, call->request->query, &answer)
           && call_json(call, answer);
}
