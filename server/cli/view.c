#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/views.h"

static bool set(struct invocation *invocation)
{
    json_t *answer,
        *fields = json_keep(invocation->arena, json_pack("{so}", "selectors",
                                                         json_text(invocation->operands.items[1])));

    if (!views_set(&invocation->op, invocation->operands.items[0], fields, &answer))
        return false;
    output_line("%s is now %s", json_text_at(answer, "index_url"),
                json_text_at(answer, "selectors"));
    return true;
}

static bool list(struct invocation *invocation)
{
    json_t *answer;

    if (!views_list(&invocation->op, &answer))
        return false;
    if (command_flag(invocation, "json"))
        output_json(answer);
    else
        output_table(json_object_get(answer, "views"), "name selectors");
    return true;
}

static bool remove_view(struct invocation *invocation)
{
    json_t *answer;

    if (!views_remove(&invocation->op, invocation->operands.items[0], &answer))
        return false;
    output_line("Removed the view %s", json_text_at(answer, "name"));
    return true;
}

const struct command view_set_command = {
    "view set",
    "NAME SELECTORS",
    "Keep selectors under a name, as in: lab cc=8.0,9.0/torch=2.6",
    FLAGS(DATA_FLAG),
    REPOSITORY_EXISTING,
    set};

const struct command view_list_command = {
    "view list",         "",  "List the named views", FLAGS(DATA_FLAG, JSON_FLAG),
    REPOSITORY_EXISTING, list};

const struct command view_remove_command = {"view remove",         "NAME",
                                            "Remove a named view", FLAGS(DATA_FLAG),
                                            REPOSITORY_EXISTING,   remove_view};
