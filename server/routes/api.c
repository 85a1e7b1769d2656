/* The JSON API. */
#include "registry/manage/advisories.h"
#include "registry/manage/builds.h"
#include "registry/manage/bundles.h"
#include "registry/manage/projects.h"
#include "routes/handlers.h"

/* The three shapes that most operations have. */

static bool answer_all(struct call *call, bool (*operation)(struct op *, json_t **))
{
    json_t *answer;

    return operation(&call->op, &answer) && call_json(call, answer);
}

static bool answer_one(struct call *call, bool (*operation)(struct op *, const char *, json_t **))
{
    json_t *answer;

    return operation(&call->op, call->parameters[0], &answer) && call_json(call, answer);
}

static bool answer_change(struct call *call,
                          bool (*operation)(struct op *, const char *, json_t *, json_t **))
{
    json_t *changes, *answer;

    return call_read_json(call, &changes)
           && operation(&call->op, call->parameters[0], changes, &answer)
           && call_json(call, answer);
}

bool api_builds_get(struct call *call)
{
    struct builds_query query;
    struct builds_page page;

    if (!builds_parse_query(&call->op, call->request->query, &query)
        || !builds_list(&call->op, &query, &page))
        return false;

    struct buffer text = {.arena = call->op.arena};
    buffer_format(&text, "{\"builds\": [%s], \"next\": ", buffer_text(&page.builds));
    json_write_text(&text, call_next_url(call, page.next));
    buffer_add(&text, "}\n");
    return call_json_text(call, buffer_text(&text));
}

bool api_build_get(struct call *call)
{
    return answer_one(call, builds_show);
}

bool api_build_patch(struct call *call)
{
    return answer_change(call, builds_change);
}

bool api_build_delete(struct call *call)
{
    const char *forget = pairs_get(call->request->query, "forget");
    json_t *answer;

    if (pairs_without(call->op.arena, call->request->query, "forget").count
        || (forget && !text_is_one_of(forget, "true false")))
        return FAIL(call->op.err, ERROR_INVALID,
                    "the only parameter is forget, which is true or false");
    return builds_delete(&call->op, call->parameters[0], text_equal(forget, "true"), &answer)
           && call_json(call, answer);
}

bool api_projects_get(struct call *call)
{
    return answer_all(call, projects_list);
}

bool api_project_get(struct call *call)
{
    return answer_one(call, projects_show);
}

bool api_project_patch(struct call *call)
{
    return answer_change(call, projects_change);
}

bool api_project_delete(struct call *call)
{
    return answer_one(call, projects_forget);
}

bool api_advisories_get(struct call *call)
{
    return answer_all(call, advisories_list);
}

bool api_advisories_post(struct call *call)
{
    json_t *fields, *answer;

    if (!call_read_json(call, &fields) || !advisories_create(&call->op, fields, &answer))
        return false;
    call->request->response.status = 201;
    response_header(call->request, "Location",
                    text_format(call->op.arena, "%s/api/v1/advisories/%lld", call->op.base.path,
                                json_integer_value(json_object_get(answer, "id"))));
    return call_json(call, answer);
}

bool api_advisory_get(struct call *call)
{
    return answer_one(call, advisories_show);
}

bool api_advisory_patch(struct call *call)
{
    return answer_change(call, advisories_change);
}

bool api_advisory_delete(struct call *call)
{
    return answer_one(call, advisories_remove);
}

bool api_bundles_get(struct call *call)
{
    json_t *answer;

    return bundles_list(&call->op, call->request->query, &answer) && call_json(call, answer);
}

bool api_bundle_get(struct call *call)
{
    return answer_one(call, bundles_show);
}

bool api_bundle_patch(struct call *call)
{
    return answer_change(call, bundles_change);
}

bool api_bundle_delete(struct call *call)
{
    return answer_one(call, bundles_remove);
}
