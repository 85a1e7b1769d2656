/* Commands on stored builds. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "registry/care/rescan.h"
#include "registry/manage/builds.h"

static bool report(const char *what, const json_t *answer)
{
    output_line("%s %s", what, json_text_at(answer, "filename"));
    output_warnings(answer);
    return true;
}

static bool yank(struct invocation *invocation)
{
    const char *reason = command_flag(invocation, "reason");
    bool undo = command_flag(invocation, "undo");
    json_t *changes = json_keep(invocation->arena, json_object()), *answer;

    json_put(changes, "yanked", undo ? json_false() : json_text(reason ? reason : ""));
    return builds_change(&invocation->op, invocation->operands.items[0], changes, &answer)
           && report(undo ? "Unyanked" : "Yanked", answer);
}

static bool delete_build(struct invocation *invocation)
{
    bool forget = command_flag(invocation, "forget");
    json_t *answer;

    return builds_delete(&invocation->op, invocation->operands.items[0], forget, &answer)
           && report(forget ? "Forgot" : "Deleted", answer);
}

/* Each build gets an arena of its own, so that memory does not grow with the repository. */
static bool rescan_one(struct op op, const char *sha256)
{
    AUTO_ARENA struct arena arena = {0};
    json_t *answer;

    op.arena = &arena;
    if (!rescan_build(&op, sha256, &answer)) {
        log_line("%s: %s", sha256, op.err->message);
        return false;
    }
    output_line("%.12s %s  changed: %s", sha256, json_text_at(answer, "filename"),
                output_value(&arena, json_object_get(answer, "changed"), ""));
    output_warnings(answer);
    return true;
}

static bool rescan(struct invocation *invocation)
{
    struct strings hashes = invocation->operands;
    size_t failures = 0;

    if (!hashes.count && !rescan_candidates(&invocation->op, &hashes))
        return false;
    EACH_STRING(sha256, hashes)
        failures += !rescan_one(invocation->op, sha256);
    return !failures
           || FAIL(invocation->err, ERROR_INVALID,
                   "%zu of %zu builds could not be read, and keep their facts", failures,
                   hashes.count);
}

const struct command build_yank_command = {"yank",
                                           "SHA256",
                                           "Mark a build as yanked",
                                           FLAGS(DATA_FLAG,
                                                 {"reason", "TEXT", .help = "what installers show"},
                                                 {"undo", .help = "take the yank back"}),
                                           REPOSITORY_EXISTING,
                                           yank};

const struct command build_delete_command = {
    "delete",
    "SHA256",
    "Stop serving a build",
    FLAGS(DATA_FLAG, {"forget", .help = "also free its name for other bytes"}),
    REPOSITORY_EXISTING,
    delete_build};

const struct command build_rescan_command = {
    "rescan",
    "[SHA256...]",
    "Read stored builds again, keeping what was declared or overridden",
    FLAGS(DATA_FLAG, STORE_FLAGS),
    REPOSITORY_EXISTING,
    rescan};
