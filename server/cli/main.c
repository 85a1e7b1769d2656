#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "inspect/inspect.h"
#include "registry/manage/references.h"
#include "registry/search/roster.h"
#include "registry/upstream/errands.h"

enum { EXIT_FAILED = 1, EXIT_USAGE = 2 };

static bool print_help(struct invocation *invocation);
static bool print_completion(struct invocation *invocation);

static const struct flag no_flags[] = {{0}};
static const struct command help_command = {
    "help",   "[COMMAND...]",    "List the commands, or show one's flags",
    no_flags, REPOSITORY_UNUSED, print_help};
static const struct command completion_command = {
    "completion", "SHELL",           "Print the completion script for bash or zsh",
    no_flags,     REPOSITORY_UNUSED, print_completion};

static const struct command *const commands[] = {
    &demo_command,
    &serve_command,
    &upload_command,
    &inspect_command,
    &import_command,
    &audit_command,
    &export_command,
    &token_create_command,
    &token_list_command,
    &token_revoke_command,
    &publisher_add_command,
    &publisher_list_command,
    &publisher_remove_command,
    &stage_list_command,
    &stage_promote_command,
    &stage_discard_command,
    &wanted_command,
    &advisory_add_command,
    &advisory_list_command,
    &advisory_change_command,
    &advisory_remove_command,
    &advisory_patch_command,
    &bundle_add_command,
    &bundle_list_command,
    &bundle_remove_command,
    &project_list_command,
    &project_set_command,
    &project_forget_command,
    &build_list_command,
    &build_yank_command,
    &build_delete_command,
    &build_rescan_command,
    &upstream_add_command,
    &upstream_list_command,
    &upstream_remove_command,
    &upstream_sync_command,
    &view_set_command,
    &view_list_command,
    &view_remove_command,
    &reference_add_command,
    &reference_list_command,
    &reference_reset_command,
    &check_command,
    &gc_command,
    &backup_command,
    &restore_command,
    &move_command,
    &log_command,
    &completion_command,
    &help_command,
};

/* Lists the commands that start with `group`, or all if none does. */
static void print_commands(FILE *out, const char *group)
{
    bool any = false;

    EACH_OF(command, commands)
        any |= text_starts((*command)->name, group);
    fputs("Usage: wheelyard COMMAND [FLAGS]\n\n", out);
    EACH_OF(command, commands)
        if (!any || text_starts((*command)->name, group))
            fprintf(out, "  %-17s  %s\n", (*command)->name, (*command)->summary);
    fputs("\n'wheelyard help COMMAND' shows a command's flags.\n", out);
}

static const struct command *find_command(struct arena *arena, int argc, char **argv)
{
    const char *two_words = text_format(arena, "%s %s", argv[1], argc > 2 ? argv[2] : "");

    EACH_OF(command, commands)
        if (text_equal((*command)->name, argv[1]) || text_equal((*command)->name, two_words))
            return *command;
    return NULL;
}

static bool print_help(struct invocation *invocation)
{
    const char *name = strings_join(invocation->arena, invocation->operands, " ");
    bool is_group = !*name;

    EACH_OF(command, commands) {
        is_group |= text_starts((*command)->name, text_format(invocation->arena, "%s ", name));
        if (text_equal((*command)->name, name)) {
            command_print_help(*command);
            return true;
        }
    }
    if (is_group)
        print_commands(stdout, name);
    return is_group
           || FAIL(invocation->err, ERROR_INVALID,
                   "'%s' is no command; 'wheelyard help' lists them", name);
}

static bool print_completion(struct invocation *invocation)
{
    return completion_print(invocation, invocation->operands.items[0], commands,
                            COUNT_OF(commands));
}

static bool open_repository(const struct command *command, struct invocation *invocation)
{
    const char *folder = command_flag(invocation, "data"),
               *writer = command_flag(invocation, "replica");
    struct s3_settings bucket = command_bucket(invocation);
    struct registry *registry = &invocation->registry;
    struct arena *arena = invocation->arena;
    struct error *err = invocation->err;
    bool is_replica = writer && *writer;

    if (command->repository == REPOSITORY_UNUSED)
        return true;
    if (command->repository == REPOSITORY_TEMPORARY && !file_temporary_folder(arena, &folder, err))
        return false;
    /* Whoever can write the folder is its admin. */
    invocation->op =
        (struct op){.registry = registry, .arena = arena, .err = err, .actor.scope = SCOPE_ADMIN};
    if (!(is_replica ? registry_open_replica(arena, folder, registry, err)
                     : registry_open(arena, folder, command->repository != REPOSITORY_EXISTING,
                                     registry, err)))
        return false;
    registry->roster = roster_new(arena);
    registry->errands = errands_new(arena);
    /* A replica's catalog may come later, and check must be able to tell of a damaged one. */
    if (!references_load(&invocation->op) && !is_replica && command != &check_command)
        return false;
    /* A server that cannot reach its files says so now, not at the first download. */
    return store_configure(arena, registry, &bucket, err)
           && (command != &serve_command || is_replica || store_check_settings(&invocation->op));
}

/* Repositories and backups hold private projects, so what is made in them is for the owner alone.
 * An export is there to be served by another program. */
static bool open_and_run(const struct command *command, struct invocation *invocation)
{
    if (command->repository == REPOSITORY_UNUSED && command != &restore_command)
        return command->run(invocation);

    mode_t usual = umask(S_IRWXG | S_IRWXO);
    if (!open_repository(command, invocation))
        return false;
    if (command == &export_command)
        umask(usual);
    return command->run(invocation);
}

static int run(const struct command *command, int argc, char **argv, struct arena *arena)
{
    struct error err = {0};
    struct invocation invocation = {.arena = arena, .err = &err};
    bool help;

    if (!command_parse(command, argc, argv, &invocation, &help)) {
        log_line("%s; see 'wheelyard %s --help'", err.message, command->name);
        return EXIT_USAGE;
    }
    if (help) {
        command_print_help(command);
    } else if (!open_and_run(command, &invocation)) {
        log_line("%s", err.message);
        return EXIT_FAILED;
    }
    return fflush(stdout) == 0 && !ferror(stdout) ? 0 : EXIT_FAILED;
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena arena = {0};

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    catalog_configure();
    if (argc > 1 && text_equal(argv[1], INSPECT_CHILD_COMMAND))
        return inspect_child_main(argc - 2, argv + 2);

    if (argc == 2 && text_equal(argv[1], "--version"))
        return puts("wheelyard " WHEELYARD_VERSION) < 0 ? EXIT_FAILED : 0;

    const struct command *command = argc > 1 ? find_command(&arena, argc, argv) : NULL;
    if (command) {
        int words = strchr(command->name, ' ') ? 2 : 1;
        return run(command, argc - words, argv + words, &arena);
    }
    bool asked = argc > 1 && text_is_one_of(argv[argc - 1], "help --help -h");
    if (argc > 1 && !asked)
        log_line("'%s' is not a whole command", argv[1]);
    print_commands(asked ? stdout : stderr, argc > 1 ? argv[1] : "");
    return asked ? 0 : EXIT_USAGE;
}
