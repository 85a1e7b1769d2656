#include "cli/commands.h"
#include "cli/output.h"
#include "registry/auth/tokens.h"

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
    invocation->answer = json_object_get(tokens, "tokens");
    return true;
}

const struct command token_commands[] = {
    {"token create", "", "Make a token and print it",
     FLAGS(DATA_FLAG, {"scope", "SCOPE", "read, upload or admin", .required = true},
           {"name", "TEXT", .help = "whose it is, or what it is for"},
           {"project", "GLOB",
            .help = "the projects that it uploads to, and the private ones that it reads"},
           {"expires", "WHEN",
            .help = "a span such as 12h or 90d, or the day when it stops working"}),
     .run = create, .repository = REPOSITORY_CREATED},
    {"token list", "", "List tokens, without their secrets", FLAGS(DATA_FLAG, JSON_FLAG),
     .run = list, .columns = "id scope project created expires revoked last_used name"},
    {"token revoke", "ID", "Make a token useless", FLAGS(DATA_FLAG), .one = tokens_revoke},
    {0}};
