#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/views.h"

static bool set(struct invocation *invocation)
{
    json_t *answer, *fields = json_make(invocation->arena, "{so}", "selectors",
                                        json_text(invocation->operands.items[1]));

    if (!views_set(&invocation->op, invocation->subject, fields, &answer))
        return false;
    output_line("%s is now %s", json_text_at(answer, "index_url"),
                json_text_at(answer, "selectors"));
    return true;
}

static void print_removed(UNUSED struct arena *arena, json_t *answer)
{
    output_line("Removed the view %s", json_text_at(answer, "name"));
}

const struct command view_commands[] = {
    {"view set", "NAME SELECTORS", "Keep selectors under a name, as in: lab cc=8.0,9.0/torch=2.6",
     FLAGS(DATA_FLAG), .run = set},
    {"view list", "", "List the named views", FLAGS(DATA_FLAG, JSON_FLAG), .all = views_list,
     .rows = "views", .columns = "name selectors"},
    {"view remove", "NAME", "Remove a named view", FLAGS(DATA_FLAG), .one = views_remove,
     .print = print_removed},
    {0}};
