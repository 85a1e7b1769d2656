/* Commands on trusted publishers. */
#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/publishers.h"

static bool add(struct invocation *invocation)
{
    json_t *fields = command_fields(invocation,
                                    "project kind repository owner-id workflow environment issuer"),
           *answer;

    if (!publishers_add(&invocation->op, fields, &answer))
        return false;
    output_table(json_keep(invocation->arena, json_pack("[O]", answer)), "id " PUBLISHER_FIELDS);
    return true;
}

static bool list(struct invocation *invocation)
{
    json_t *answer;

    if (!publishers_list(&invocation->op, &answer))
        return false;
    if (command_flag(invocation, "json"))
        output_json(answer);
    else
        output_table(json_object_get(answer, "publishers"), "id " PUBLISHER_FIELDS);
    return true;
}

static bool remove_publisher(struct invocation *invocation)
{
    return publishers_remove(&invocation->op, invocation->operands.items[0], &(json_t *){NULL});
}

const struct command publisher_add_command = {
    "publisher add",
    "",
    "Let a CI workflow publish without a secret",
    FLAGS(
        DATA_FLAG, {"project", "GLOB", "the projects that it may publish", .required = true},
        {"kind", "KIND", .help = "github (the default) or gitlab"},
        {"repository", "OWNER/NAME", "where the workflow lies", .required = true},
        {"owner-id", "NUMBER", "the owner's number; on GitLab, the namespace's", .required = true},
        {"workflow", "FILE", .help = "as in release.yml; on GitLab, .gitlab-ci.yml by default"},
        {"environment", "NAME", .help = "the only environment whose jobs may publish"},
        {"issuer", "URL", .help = "of its tokens, if you host the CI yourself"}),
    REPOSITORY_EXISTING,
    add};

const struct command publisher_list_command = {
    "publisher list",    "",  "List the trusted publishers", FLAGS(DATA_FLAG, JSON_FLAG),
    REPOSITORY_EXISTING, list};

const struct command publisher_remove_command = {"publisher remove",         "ID",
                                                 "Stop trusting a workflow", FLAGS(DATA_FLAG),
                                                 REPOSITORY_EXISTING,        remove_publisher};
