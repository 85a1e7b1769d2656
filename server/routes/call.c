#include "routes/call.h"

#include "base/digest.h"
#include "base/log.h"
#include "routes/pages.h"

bool call_json_text(struct call *call, const char *text)
{
    response_header(call->request, "Cache-Control", "no-store");
    response_text(call->request, "application/json", text);
    return true;
}

bool call_json(struct call *call, const json_t *answer)
{
    struct arena *arena = call->op.arena;

    return call_json_text(call, text_format(arena, "%s\n", json_to_text(arena, answer, 0)));
}

/* Clients may keep it, but must ask each time: a max-age would delay yanks and advisories. Only a
 * CDN is excused, if the admin says so. */
bool call_document(struct call *call, const char *content_type, const char *text)
{
    int seconds = call->site->registry->private ? 0 : (int)call->site->cdn_max_age;

    call->is_document = true;
    response_header(call->request, "Cache-Control",
                    seconds ? text_format(call->op.arena, "public, max-age=0, s-maxage=%d", seconds)
                            : "no-cache");
    response_text(call->request, content_type, text);
    call->request->response.etag = digest_sha256(call->op.arena, text, strlen(text));
    return true;
}

static bool nests_within(json_t *value, int levels)
{
    const char *key;
    json_t *member;
    size_t index;

    if (!json_is_object(value) && !json_is_array(value))
        return true;
    bool within = levels > 0;
    json_object_foreach(value, key, member)
        within = within && nests_within(member, levels - 1);
    json_array_foreach(value, index, member)
        within = within && nests_within(member, levels - 1);
    return within;
}

bool call_read_json(struct call *call, json_t **object)
{
    enum { MAX_LEVELS = 16 };
    struct buffer *body = &call->request->body;

    return json_parse_object(call->op.arena, buffer_text(body), body->size, object, call->op.err)
           && (nests_within(*object, MAX_LEVELS)
               || FAIL(call->op.err, ERROR_INVALID, "the JSON nests deeper than %d levels",
                       MAX_LEVELS));
}

const char *call_next_url(struct call *call, const char *after)
{
    struct arena *arena = call->op.arena;
    struct pairs query = pairs_without(arena, call->request->query, "after");

    if (!after)
        return NULL;
    pairs_add(arena, &query, "after", after);
    return text_format(arena, "%s%s%s", call->op.base.path, request_path(call->request),
                       url_query(arena, query));
}

static bool is_from_browser(struct request *request)
{
    const char *accept = request_header(request, "Accept");

    return accept && strstr(accept, "application/xhtml+xml")
           && !(request->path.count && text_equal(request->path.items[0], "api"));
}

void call_refuse(struct call *call)
{
    struct request *request = call->request;
    struct arena *arena = &request->arena;
    enum error_kind kind = request->err.kind;
    unsigned status = http_status_of(kind);
    const char *detail = text_copy(arena, request->err.message);

    if (status >= 500)
        log_line("%s %s: %s", request->method, request_path(request), detail);
    if (status == 500)
        detail = "the server failed; its log has the cause";
    if (kind == ERROR_NO_SPACE)
        detail = "the server's disk is full; try again when its admin has made room";
    /* A Basic challenge to a script's Bearer token would open the browser's password dialog. */
    if (kind == ERROR_UNAUTHENTICATED)
        response_header(request, "WWW-Authenticate",
                        request_has_bearer(request) ? "Bearer realm=\"wheelyard\""
                                                    : "Basic realm=\"wheelyard\"");
    if (kind == ERROR_UNAVAILABLE)
        response_header(request, "Retry-After", "5");
    response_header(request, "Cache-Control", "no-store");
    request->response.status = status;
    request->response.reason = detail;

    json_t *problem = json_keep(arena, json_pack("{ss ss si so}", "type", "about:blank", "title",
                                                 http_status_title(status), "status", (int)status,
                                                 "detail", json_text(detail)));
    if (!is_from_browser(request) || !pages_refusal(call, status, detail))
        response_text(request, "application/problem+json",
                      text_format(arena, "%s\n", json_to_text(arena, problem, 0)));
}
