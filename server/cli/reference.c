#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "formats/saved_text.h"
#include "registry/manage/references.h"

/* clang-format off */
#define TABLE_FLAG {"table", "NAME", "gpus, amd_gpus, intel_gpus, capabilities, gfx, cuda, torch or " \
                    "projects", .required = true}
/* clang-format on */

static bool add(struct invocation *invocation)
{
    const char *text;
    size_t count;

    if (!saved_text_read(invocation->arena, invocation->subject, MIB, &text, invocation->err)
        || !references_add(&invocation->op, command_flag(invocation, "table"), text, &count))
        return false;
    output_line("Rows added: %zu", count);
    return true;
}

static bool list(struct invocation *invocation)
{
    struct strings lines;

    if (!references_list(&invocation->op, command_flag(invocation, "table"),
                         command_flag(invocation, "added"), &lines))
        return false;
    /* The cells are printable, and output_line would replace the tabs between them. */
    EACH_STRING(line, lines)
        puts(line);
    return true;
}

static bool reset(struct invocation *invocation)
{
    int64_t count;

    if (!references_reset(&invocation->op, command_flag(invocation, "table"), &count))
        return false;
    output_line("Rows taken back: %lld", (long long)count);
    return true;
}

const struct command reference_commands[] = {
    {"reference add", "FILE", "Add rows to a table of GPUs, torches or projects",
     FLAGS(DATA_FLAG, TABLE_FLAG), .run = add},
    {"reference list", "", "Print such a table",
     FLAGS(DATA_FLAG, TABLE_FLAG, {"added", .help = "only the rows that were added"}), .run = list},
    {"reference reset", "", "Take back the rows that were added to such a table",
     FLAGS(DATA_FLAG, TABLE_FLAG), .run = reset},
    {0}};
