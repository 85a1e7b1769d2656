/* Commands on stages. */
#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/stages.h"

/* clang-format off */
#define STAGE_FLAGS FLAGS(DATA_FLAG, {"stage", "NAME", "the stage", .required = true}, \
    {"project", "GLOB", .help = "take only the builds of these projects"})
/* clang-format on */

static bool report(const char *verb, const json_t *answer, const char *key)
{
    EACH_JSON(build, json_object_get(answer, key))
        output_line("%s %.12s %s", verb, json_text_at(build, "sha256"),
                    json_text_at(build, "filename"));
    output_warnings(answer);
    return true;
}

static bool promote(struct invocation *invocation)
{
    json_t *answer;

    return stages_promote(&invocation->op, command_flag(invocation, "stage"),
                          command_flag(invocation, "project"), &answer)
           && report("Promoted", answer, "promoted");
}

static bool discard(struct invocation *invocation)
{
    json_t *answer;

    return stages_discard(&invocation->op, command_flag(invocation, "stage"),
                          command_flag(invocation, "project"), &answer)
           && report("Discarded", answer, "discarded");
}

static void print_stages(struct arena *arena, json_t *answer)
{
    json_t *rows = json_keep(arena, json_array());

    EACH_JSON(stage, json_object_get(answer, "stages")) {
        EACH_JSON(build, json_object_get(stage, "builds")) {
            json_object_set(build, "stage", json_object_get(stage, "name"));
            json_array_append(rows, build);
        }
    }
    output_table(rows, "stage uploaded filename");
}

const struct command stage_commands[] = {
    {"stage list", "", "List the builds that wait in stages", FLAGS(DATA_FLAG, JSON_FLAG),
     .all = stages_list, .print = print_stages},
    {"promote", "", "Release a stage's builds, all at once", STAGE_FLAGS, .run = promote},
    {"discard", "", "Forget a stage's builds, and free their names", STAGE_FLAGS, .run = discard},
    {0}};
