#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/tokens.h"

static bool create(struct invocation *invocation)
{
    json_t *answer;

    if (!tokens_create(&invocation->op, command_fields(invocation, "scope name project expires"),
                       &answer))
        return false;
    output_line("%s", json_text_at(answer, "token"));
    return true;
}

static bool list(struct invocation *invocation)
{
    json_t *tokens;

    if (!tokens_list(&invocation->op, &tokens))
        return false;
    tokens = json_object_get(tokens, "tokens");
    if (command_flag(invocation, "json"))
        output_json(tokens);
    else
        output_table(tokens, "id scope project created expires revoked last_used name");
    return true;
}

static bool revoke(struct invocation *invocation)
{
    return tokens_revoke(&invocation->op, invocation->operands.items[0], &(json_t *){NULL});
}

const struct command token_create_command = {
    "token create",
    "",
    "Make a token and print it",
    FLAGS(
        DATA_FLAG, {"scope", "SCOPE", "read, upload or admin", .required = true},
        {"name", "TEXT", .help = "whose it is, or what it is for"},
        {"project", "GLOB",
         .help = "the projects that it uploads to, and the private ones that it reads"},
        {"expires", "WHEN", .help = "a span such as 12h or 90d, or the day when it stops working"}),
    REPOSITORY_CREATED,
    create};

const struct command token_list_command = {
    "token list",        "",  "List tokens, without their secrets", FLAGS(DATA_FLAG, JSON_FLAG),
    REPOSITORY_EXISTING, list};

const struct command token_revoke_command = {
    "token revoke", "ID", "Make a token useless", FLAGS(DATA_FLAG), REPOSITORY_EXISTING, revoke};
