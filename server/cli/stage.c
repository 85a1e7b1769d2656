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

static bool list(struct invocation *invocation)
{
    json_t *answer, *rows = json_keep(invocation->arena, json_array());

    if (!stages_list(&invocation->op, &answer))
        return false;
    if (command_flag(invocation, "json")) {
        output_json(answer);
        return true;
    }
    EACH_JSON(stage, json_object_get(answer, "stages")) {
        EACH_JSON(build, json_object_get(stage, "builds")) {
            json_object_set(build, "stage", json_object_get(stage, "name"));
            json_array_append(rows, build);
        }
    }
    output_table(rows, "stage uploaded filename");
    return true;
}

const struct command stage_promote_command = {
    "promote",           "",     "Release a stage's builds, all at once", STAGE_FLAGS,
    REPOSITORY_EXISTING, promote};

const struct command stage_discard_command = {
    "discard",           "",     "Forget a stage's builds, and free their names", STAGE_FLAGS,
    REPOSITORY_EXISTING, discard};

const struct command stage_list_command = {
    "stage list",        "",  "List the builds that wait in stages", FLAGS(DATA_FLAG, JSON_FLAG),
    REPOSITORY_EXISTING, list};
