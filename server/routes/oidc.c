/* Trusted publishing, in the forms that uv and PyPI's publishing action expect. */
#include "registry/auth/oidc.h"
#include "routes/handlers.h"

static bool read_token(struct call *call, const char **token)
{
    json_t *fields;

    if (!call_read_json(call, &fields))
        return false;
    *token = json_text_at(fields, "token");
    return *token || FAIL(call->op.err, ERROR_INVALID, "send {\"token\": \"...\"}");
}

/* The action crashes on a refusal without "errors". */
static bool refuse(struct call *call, const char *code)
{
    if (call->op.needs_writer)
        return false;
    refusal_answer(call, code);
    return true;
}

bool oidc_mint_post(struct call *call)
{
    static const char *const codes[ERROR_INTERNAL + 1] = {[ERROR_INVALID] = "invalid-token",
                                                          [ERROR_FORBIDDEN] = "invalid-publisher",
                                                          [ERROR_CONFLICT] = "invalid-reuse-token"};
    struct error *err = call->op.err;
    const char *identity;
    json_t *answer;

    if (!read_token(call, &identity)) {
        err->kind = ERROR_UNTRUSTED;
        return refuse(call, "invalid-payload");
    }
    if (oidc_mint(&call->op, identity, &answer))
        return call_json(call, answer);

    const char *code = codes[err->kind];
    err->kind = code ? ERROR_UNTRUSTED : err->kind;
    return refuse(call, code ? code : "unavailable");
}

bool oidc_burn_post(struct call *call)
{
    const char *secret;

    if (!read_token(call, &secret) || !oidc_burn(&call->op, secret))
        return false;
    call->request->response.status = 202;
    return call_json_text(call, "{}\n");
}
