#include "cli/greeting.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "blob/blob.h"
#include "cli/output.h"
#include "registry/auth/tokens.h"
#include "registry/core/owner.h"
#include "registry/describe/steps.h"

/* Only a terminal is no log, and a pipe that the server's errors do not go into. */
static bool is_output_a_log(const struct site *site)
{
    struct stat output, errors;

    if (site->access_log || fstat(STDOUT_FILENO, &output) != 0
        || fstat(STDERR_FILENO, &errors) != 0)
        return true;
    if (isatty(STDOUT_FILENO))
        return false;
    return !S_ISFIFO(output.st_mode) || output.st_ino == errors.st_ino;
}

/* NULL if it may be printed. */
static const char *file_for_token(struct invocation *invocation, const struct site *site)
{
    const char *given = command_setting(invocation, "admin-token-file", NULL);
    char *scratch = text_copy(invocation->arena, blob_scratch_folder(invocation->registry.blobs));

    if (given)
        return given;
    if (!is_output_a_log(site))
        return NULL;
    return file_path_in(invocation->arena, dirname(scratch), "admin-token");
}

/* Returns a word that gives the token in a shell. */
static const char *hand_over(struct invocation *invocation, const struct site *site,
                             const char *token)
{
    struct arena *arena = invocation->arena;
    const char *path = file_for_token(invocation, site);
    struct error err;

    if (!path) {
        output_line("This repository is new. Its admin token is shown only now:");
        output_line("  %s", token);
        return token;
    }
    if (!file_save(path, O_EXCL, text_format(arena, "%s\n", token), &err)) {
        log_line("%s; 'wheelyard token create --scope admin' makes an admin token", err.message);
        return "TOKEN";
    }
    output_line("This repository is new. Take its admin token from this file, and delete that:");
    output_line("  %s", path);
    return text_format(arena, "\"$(cat %s)\"", text_shell_word(arena, path));
}

static void print_first_steps(struct invocation *invocation, const struct site *site,
                              const char *token)
{
    const struct url *base = site->base.text ? &site->base : &site->listen;

    if (command_flag(invocation, "data"))
        output_line("The data folder is %s", command_flag(invocation, "data"));

    const char *password = hand_over(invocation, site, token);
    output_line("Upload:");
    output_line("  twine upload --repository-url %s/legacy/ -u __token__ -p %s dist/*.whl",
                base->text, password);
    output_line("Install:");
    output_line("  %s PROJECT", steps_pip_command(&(struct op){&invocation->registry,
                                                               invocation->arena, .base = *base},
                                                  SYSTEM_LINUX, &(struct selectors){0}));
}

/* A catalog that cannot be read, as a new replica's, is told of by the requests that meet it. */
static void tell_of_upstream(struct op *op)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return;

    const struct upstream *upstream = owner_named(all, UPSTREAM_DEFAULT);
    if (owner_is_active(upstream))
        output_line("Projects that are not hosted here come from %s", upstream->urls.items[0]);
    else if (upstream && text_equal(upstream->state, "dormant"))
        log_line("the upstream is dormant, so only what is stored of it is served; start %s with "
                 "--upstream %s, or run 'wheelyard upstream remove " UPSTREAM_DEFAULT "'",
                 op->registry->is_replica ? "the writer" : "the server", upstream->urls.items[0]);
}

bool greeting_print(struct invocation *invocation, const struct site *site)
{
    const char *token = NULL;
    struct error obstacle;

    if (!site->writer && !catalog_check_writable(invocation->registry.catalog, &obstacle))
        log_line("serving reads only: %s", obstacle.message);
    else if (!site->writer && !tokens_create_first(&invocation->op, &token))
        return false;
    if (token)
        print_first_steps(invocation, site, token);
    if (invocation->registry.is_offline)
        output_line("Offline: no upstream is asked");
    else
        tell_of_upstream(&invocation->op);
    output_line("Listening on %s", site->listen.text);
    return true;
}
