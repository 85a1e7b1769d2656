#include "cli/commands.h"
#include "cli/output.h"
#include "registry/core/audit_log.h"

static bool list(struct invocation *invocation)
{
    return audit_log_list(&invocation->op, invocation->flags, &invocation->answer);
}

static void print_changes(struct arena *arena, json_t *answer)
{
    EACH_JSON(change, json_object_get(answer, "changes")) {
        json_int_t token = json_number_at(change, "token");
        json_put_text(change, "who",
                      token ? text_format(arena, "token %lld", token)
                            : json_text_at(change, "account"));
    }
    output_table(json_object_get(answer, "changes"), "id time who action subject details");
}

const struct command log_commands[] = {
    {"log", "", "Show who changed what, and when",
     FLAGS(DATA_FLAG, {"find", "TEXT", .help = "only entries that hold this hash, name or action"},
           {"token", "ID", .help = "only the changes of this token"},
           {"since", "DATE", .help = "only from this day on"},
           {"before", "ID", .help = "only entries before this one"},
           {"limit", "COUNT", .help = "how many of the newest; 100 by default"}, JSON_FLAG),
     .run = list, .print = print_changes},
    {0}};
