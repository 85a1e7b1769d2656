/* A stack's request, from a paste with a query, or from JSON. */
#include "formats/saved_text.h"
#include "inspect/predicted_facts.h"
#include "registry/solve/member_input.h"
#include "registry/solve/stack.h"

enum { MAX_PLACED = REQUEST_LINES_MAX, MAX_MACHINE_SIZE = 256 * KIB };

static bool read_flag(struct op *op, struct pairs parameters, const char *key, bool *flag)
{
    const char *value = pairs_get(parameters, key);

    *flag = text_equal(value, "true");
    return !value || text_is_one_of(value, "true false")
           || FAIL(op->err, ERROR_INVALID, "%s must be true or false", key);
}

/* `more` are members as a client gives them, or NULL. Of the lines' wheels, only the names tell. */
static bool place_wheels(struct op *op, json_t *more, struct stack_request *request)
{
    const struct selectors *machine = &request->machine.selectors;
    struct marker_world world = stack_world_of(machine, "");
    struct listing_info info = {0};
    struct given_members members;

    if (!member_input_read(op, more, machine, &members))
        return false;
    EACH(member, members)
        if (marker_holds(member->marker, world))
            PUSH(op->arena, request->placed, member->package);
    EACH(wheel, request->lines.wheels)
        if (marker_holds(wheel->marker, world)
            && filename_parse_variant(op->arena, wheel->filename, &info.name, ERROR_IGNORED))
            PUSH(op->arena, request->placed, predicted_facts_package(op->arena, &info));
    return request->placed.count <= MAX_PLACED
           || FAIL(op->err, ERROR_TOO_LARGE,
                   "over %d wheels are named by their place; serve them from an index", MAX_PLACED);
}

bool stack_request_read(struct op *op, const char *text, struct pairs parameters,
                        struct stack_request *request)
{
    struct pairs stray = pairs_without(op->arena, parameters, "require change_torch inspect");

    *request = (struct stack_request){0};
    if (stray.count)
        return FAIL(op->err, ERROR_INVALID,
                    "unknown parameter '%.80s'; selectors go in the body, one KEY=VALUE a line",
                    stray.items[0].key);
    if (!read_flag(op, parameters, "change_torch", &request->changes_torch)
        || !read_flag(op, parameters, "inspect", &request->inspects))
        return false;
    EACH(parameter, parameters)
        if (text_equal(parameter->key, "require")
            && !request_lines_read(op->arena, parameter->value, &request->lines, op->err))
            return false;
    EACH_STRING(line, request->lines.passed_over)
        op_warn(
            op, "%s",
            message_words(op->arena, op->language, SAY(op->arena, "warning.passed-over", line)));
    if (!request->lines.count && !request->lines.wheels.count)
        return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.no-requirement");
    return machine_text_read(op->arena, text, &request->machine, op->err)
           && judge_context_take_stage(op, &request->machine.selectors)
           && place_wheels(op, NULL, request);
}

/* The resolver has the last word on each line, so one that is not understood here is no error. */
bool stack_request_read_fields(struct op *op, json_t *fields, struct stack_request *request)
{
    const char *text = json_text_at(fields, "machine");

    if (!text || strlen(text) > MAX_MACHINE_SIZE)
        return FAIL(op->err, ERROR_INVALID,
                    "machine must be a text of at most %d bytes, such as \"gpu=a100\"",
                    MAX_MACHINE_SIZE);
    request->lines.is_lenient = request->constraints.is_lenient = true;
    request->constraints.most = MAX_GIVEN_MEMBERS;
    return request_lines_read_json(op->arena, fields, "require", &request->lines, op->err)
           && request_lines_read_json(op->arena, fields, "constraints", &request->constraints,
                                      op->err)
           && machine_text_read(op->arena, saved_text_plain(op->arena, text), &request->machine,
                                op->err)
           && judge_context_take_stage(op, &request->machine.selectors);
}

bool stack_request_read_json(struct op *op, json_t *fields, struct stack_request *request)
{
    *request = (struct stack_request){.changes_torch = json_true_at(fields, "change_torch"),
                                      .inspects = json_true_at(fields, "inspect"),
                                      .takes_unhosted = true};
    EACH_MEMBER(key, value, fields)
        if (text_is_one_of(key, "change_torch inspect") && !json_is_boolean(value))
            return FAIL(op->err, ERROR_INVALID, "%s must be true or false", key);
    return json_check_keys(fields, "machine require constraints wheels change_torch inspect",
                           op->err)
           && stack_request_read_fields(op, fields, request)
           && place_wheels(op, json_object_get(fields, "wheels"), request);
}
