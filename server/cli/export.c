#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "routes/static_site.h"

static bool export_site(struct invocation *invocation)
{
    struct static_site site = {.folder = invocation->subject,
                               .base_url = command_flag(invocation, "base-url"),
                               .files_url = command_flag(invocation, "files-url"),
                               .files_folder = command_flag(invocation, "files-out"),
                               .views = command_values(invocation, "view")};
    struct output_counts counts;
    struct strings failures = {0};

    if (!static_site_write(&invocation->op, &site, &counts, &failures))
        return false;
    EACH_STRING(failure, failures)
        log_line("left out: %s", failure);
    output_line("%zu written, %zu unchanged, %zu removed", counts.written, counts.unchanged,
                counts.removed);
    output_warnings(op_answer(&invocation->op, json_keep(invocation->arena, json_object())));
    return !failures.count
           || FAIL(invocation->err, ERROR_INVALID,
                   "everything but those files was exported; uploading a file again repairs it");
}

const struct command export_commands[] = {
    {"export", "OUT", "Write a static site that any file server can serve",
     FLAGS(
         DATA_FLAG,
         {"base-url", "URL", .help = "the site's address, for the commands on its pages"},
         {"view", "SELECTORS", .help = "a further view, as in gpu=a100/cp312; can be repeated"},
         {"files-url", "URL",
          .help = "link to files at URL/SHA256/FILENAME, or at a URL with {sha256} and {filename}"},
         {"files-out", "DIR", .help = "with --files-url, write the files here"}, STORE_FLAGS),
     .run = export_site},
    {0}};
