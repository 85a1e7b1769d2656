#include "cli/completion.h"

#include <stdio.h>

#include "base/embedded.h"

/* A row is COMMAND||KIND|SUMMARY for a command and its operands, or COMMAND|FLAG|KIND|HELP. KIND
 * is "path", "text", or empty where nothing follows. */
static void add_row(struct buffer *table, const char *command, const char *flag,
                    const char *placeholder, const char *help)
{
    struct strings words = text_split(table->arena, placeholder ? placeholder : "", "[].= ");
    const char *kind = words.count ? "text" : "";

    EACH_STRING(word, words)
        kind = text_is_one_of(word, "FILE DIR FOLDER PATH OUT") ? "path" : kind;
    buffer_format(table, "\n        %s",
                  text_shell_quoted(table->arena, text_format(table->arena, "%s|%s|%s|%s", command,
                                                              flag, kind, help)));
}

bool completion_print(struct invocation *invocation, const char *shell, struct commands commands)
{
    struct arena *arena = invocation->arena;
    const struct embedded *script =
        embedded_find(text_format(arena, "www/completion/completion.%s", shell));
    struct buffer table = {.arena = arena};

    if (!script)
        return FAIL(invocation->err, ERROR_INVALID, "the shell must be bash or zsh");
    EACH(command, commands) {
        const char *name = (*command)->name;
        struct flags flags = command_flags(arena, *command);
        add_row(&table, name, "", (*command)->operands, (*command)->summary);
        add_row(&table, name, "--help", NULL, "show the flags");
        EACH(flag, flags)
            add_row(&table, name, text_format(arena, "--%s", flag->name), flag->value, flag->help);
    }
    fputs(text_replace(arena, script->text, "@GENERATED@", buffer_text(&table)), stdout);
    return true;
}
