#include "cli/commands.h"
#include "registry/manage/bundles.h"
#include "registry/publish/bundle_intake.h"

#define COLUMNS "id name version project dest platform"

static bool add(struct invocation *invocation)
{
    const char *path = invocation->subject;
    struct strings parts = text_split(invocation->arena, path, "/");
    struct pairs fields = {0};

    if (!command_collect_fields(invocation, "name version project dest", &fields))
        return false;
    if (!command_flag(invocation, "name") && parts.count) {
        const char *last = parts.items[parts.count - 1];
        pairs_add(invocation->arena, &fields, "name",
                  text_slice(invocation->arena, last, strcspn(last, ".")));
    }
    return bundle_intake_add_path(&invocation->op, path, fields, &invocation->answer);
}

static bool list(struct invocation *invocation)
{
    return bundles_list(&invocation->op, (struct pairs){0}, &invocation->answer);
}

const struct command bundle_commands[] = {
    {"bundle add", "PATH", "Add a folder, tar, tar.gz or zip of native files",
     FLAGS(DATA_FLAG, {"name", "NAME", .help = "that of PATH by default"},
           {"version", "VERSION", "builds use the newest", .required = true},
           {"project", "GLOB", "the projects that may need it; can be repeated", .required = true},
           {"dest", "FOLDER", .help = "where it is installed; " BUNDLE_USUAL_DEST " by default"},
           DECLARED_FLAGS, STORE_FLAGS),
     .run = add, .columns = COLUMNS},
    {"bundle list", "", "List bundles", FLAGS(DATA_FLAG, JSON_FLAG), .run = list, .rows = "bundles",
     .columns = COLUMNS},
    {"bundle remove", "ID", "Remove a bundle", FLAGS(DATA_FLAG), .one = bundles_remove},
    {0}};
