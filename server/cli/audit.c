
#include "cli/commands.h"
#include "cli/output.h"
#include "client/client.h"
#include "formats/lockfile.h"
#include "formats/saved_text.h"

enum { STATUS_NOT_FOUND = 404, STATUS_GONE = 410 };

struct audit {
    const char *server, *token;
    struct error *err;
    size_t hosted, flagged;
};

static bool ask(struct arena *arena, const struct audit *audit, const char *path,
                struct client_answer *answer)
{
    struct client_request request = {
        .url = text_format(arena, "%s/api/v1/builds%s", audit->server, path),
        .token = audit->token};

    return client_send(arena, &request, answer, audit->err);
}

/* A wrong URL would answer 404 for every hash, which must not pass for a clean lock. */
static bool check_server(struct arena *arena, const struct audit *audit)
{
    struct client_answer answer;

    if (!ask(arena, audit, "?limit=1", &answer))
        return false;
    if (answer.status != STATUS_NOT_FOUND && !client_check(&answer, audit->err))
        return false;
    return json_is_array(json_object_get(answer.body, "builds"))
           || FAIL(audit->err, ERROR_INVALID,
                   "%s has no list of builds; give --url the server's own address, without a view",
                   audit->server);
}

static void print_reasons(struct arena *arena, const json_t *build)
{
    const char *yanked = json_text_at(build, "yanked");

    EACH_JSON(advisory, json_object_get(build, "advisories")) {
        json_t *texts = json_object_get(advisory, "text"), *english = json_object_get(texts, "en");
        const json_t *text = english ? english : json_object_iter_value(json_object_iter(texts));
        if (json_says(advisory, "level", "unstable"))
            output_line("    %s", output_value(arena, text, ""));
    }
    if (yanked && *yanked)
        output_line("    %s", yanked);
}

static bool audit_file(struct audit *audit, const struct locked_file *file)
{
    AUTO_ARENA struct arena arena = {0};
    struct client_answer answer;

    if (!ask(&arena, audit, text_format(&arena, "/%s", file->sha256), &answer))
        return false;
    if (answer.status == STATUS_NOT_FOUND)
        return true;
    bool deleted = answer.status == STATUS_GONE;
    if (!deleted && !client_check(&answer, audit->err))
        return false;
    const char *status =
        deleted ? "deleted"
                : output_value(&arena, json_object_get(answer.body, "status"), "unknown");
    audit->hosted++;
    if (text_equal(status, "stable"))
        return true;
    audit->flagged++;
    output_line("%s: line %zu, sha256:%s", status, file->line, file->sha256);
    output_line(
        "    %s",
        output_value(&arena, json_object_get(answer.body, deleted ? "detail" : "filename"), ""));
    if (!deleted)
        print_reasons(&arena, answer.body);
    return true;
}

static bool audit_lock(struct invocation *invocation)
{
    struct arena *arena = invocation->arena;
    const char *path = invocation->subject, *token = getenv("WHEELYARD_TOKEN"), *text;
    struct audit audit = {.token = token && *token ? text_trim(arena, token) : NULL,
                          .err = invocation->err};
    struct lockfile lock;

    if (!command_server_url(invocation, &audit.server)
        || !saved_text_read(arena, path, LOCKFILE_MAX_SIZE, &text, audit.err))
        return false;
    if (!lockfile_parse(arena, text, &lock, audit.err))
        return FAIL(audit.err, ERROR_INVALID, "%s: %s", path, audit.err->message);
    if (!check_server(arena, &audit))
        return false;
    EACH(file, lock)
        if (!audit_file(&audit, file))
            return false;
    output_line("%zu locked: %zu stable, %zu flagged, %zu not hosted here", lock.count,
                audit.hosted - audit.flagged, audit.flagged, lock.count - audit.hosted);
    return !audit.flagged
           || FAIL(audit.err, ERROR_INVALID,
                   "%s pins builds that should no longer be used; lock those packages again", path);
}

const struct command audit_commands[] = {
    {"audit", "LOCKFILE",
     "Tell which locked hashes are now unstable, yanked, quarantined or deleted", FLAGS(URL_FLAG),
     .run = audit_lock, .repository = REPOSITORY_UNUSED},
    {0}};
