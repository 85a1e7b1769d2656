#include "cli/commands.h"
#include "cli/output.h"
#include "registry/manage/bundle_rules.h"
#include "registry/manage/bundles.h"
#include "registry/publish/bundle_intake.h"

#define COLUMNS "id name version project dest platform"

static bool add(struct invocation *invocation)
{
    const char *path = invocation->operands.items[0];
    struct strings parts = text_split(invocation->arena, path, "/");
    struct pairs fields = {0};
    json_t *answer;

    if (!command_collect_fields(invocation, "name version project dest", &fields))
        return false;
    if (!command_flag(invocation, "name") && parts.count) {
        const char *last = parts.items[parts.count - 1];
        pairs_add(invocation->arena, &fields, "name",
                  text_slice(invocation->arena, last, strcspn(last, ".")));
    }
    if (!bundle_intake_add_path(&invocation->op, path, fields, &answer))
        return false;
    output_table(json_keep(invocation->arena, json_pack("[O]", answer)), COLUMNS);
    output_warnings(answer);
    return true;
}

static bool list(struct invocation *invocation)
{
    json_t *answer;

    if (!bundles_list(&invocation->op, (struct pairs){0}, &answer))
        return false;
    if (command_flag(invocation, "json"))
        output_json(answer);
    else
        output_table(json_object_get(answer, "bundles"), COLUMNS);
    return true;
}

static bool remove_bundle(struct invocation *invocation)
{
    json_t *answer;

    return bundles_remove(&invocation->op, invocation->operands.items[0], &answer);
}

const struct command bundle_add_command = {
    "bundle add",
    "PATH",
    "Add a folder, tar, tar.gz or zip of native files",
    FLAGS(DATA_FLAG, {"name", "NAME", .help = "that of PATH by default"},
          {"version", "VERSION", "builds use the newest", .required = true},
          {"project", "GLOB", "the projects that may need it; can be repeated", .required = true},
          {"dest", "FOLDER", .help = "where it is installed; " BUNDLE_USUAL_DEST " by default"},
          DECLARED_FLAGS, STORE_FLAGS),
    REPOSITORY_EXISTING,
    add};

const struct command bundle_list_command = {
    "bundle list", "", "List bundles", FLAGS(DATA_FLAG, JSON_FLAG), REPOSITORY_EXISTING, list};

const struct command bundle_remove_command = {
    "bundle remove", "ID", "Remove a bundle", FLAGS(DATA_FLAG), REPOSITORY_EXISTING, remove_bundle};
