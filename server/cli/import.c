#include "registry/import/import.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"

static void tell(enum import_news news, const char *text)
{
    if (news == IMPORT_DONE)
        output_line("%s", text);
    else
        log_line("%s%s",
                 news == IMPORT_UNPLACED ? "not placed: "
                 : news == IMPORT_NOTE   ? "note: "
                                         : "",
                 text);
}

static bool collect_patches(struct invocation *invocation, struct pairs *patches)
{
    struct strings given = command_values(invocation, "patch");

    EACH_STRING(patch, given) {
        const char *sign = strrchr(patch, '=');
        if (!sign || sign == patch || !sign[1])
            return FAIL(invocation->err, ERROR_INVALID,
                        "--patch takes FILE=TARGET, where TARGET is the path in the wheel that "
                        "FILE replaces");
        pairs_add(invocation->arena, patches,
                  text_slice(invocation->arena, patch, (size_t)(sign - patch)), sign + 1);
    }
    return true;
}

static bool import(struct invocation *invocation)
{
    struct import_request request = {.data = command_flag(invocation, "data"),
                                     .bucket = command_bucket(invocation),
                                     .folder = invocation->subject,
                                     .table = command_flag(invocation, "table"),
                                     .no_table = command_flag(invocation, "no-table"),
                                     .dry_run = command_flag(invocation, "dry-run"),
                                     .tell = tell};
    struct import_totals totals;

    if (request.table && request.no_table)
        return FAIL(invocation->err, ERROR_INVALID, "give --table or --no-table, not both");
    if (!collect_patches(invocation, &request.patches)
        || !import_collection(invocation->arena, &request, &totals, invocation->err))
        return false;
    output_line("%zu %s, %zu already known, %zu not placed", totals.published,
                request.dry_run ? "to publish" : "published", totals.known, totals.unplaced);
    return !totals.unplaced
           || FAIL(invocation->err, ERROR_INVALID,
                   "some rows or files were not placed; correct them, then import again");
}

/* It opens the repository itself, since a dry run must not create one. */
const struct command import_commands[] = {
    {"import", "FOLDER", "Take over a folder of wheels, with its table, usr_local_lib and patches",
     FLAGS(DATA_FLAG,
           {"table", "FILE", .help = "its table in Markdown, CSV or TSV; by default its README's"},
           {"no-table", .help = "pass over the README's table"},
           {"patch", "FILE=TARGET",
            .help = "attach FILE to the advisory that names TARGET; can be repeated"},
           {"dry-run", .help = "only say what would happen"}, STORE_FLAGS),
     .run = import, .repository = REPOSITORY_UNUSED},
    {0}};
