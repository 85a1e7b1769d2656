/* Commands on stored builds. */
#include "base/log.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "registry/maintenance/rescan.h"
#include "registry/manage/build_names.h"
#include "registry/manage/builds.h"

static void report(const char *what, const json_t *answer)
{
    output_line("%s %s", what, json_text_at(answer, "filename"));
    output_warnings(answer);
}

static bool list(struct invocation *invocation)
{
    enum { MOST = 100000 };
    struct arena *arena = invocation->arena;
    const char *wanted = invocation->subject ? invocation->subject : "";
    size_t name_size = strcspn(wanted, "=<>!~"), total;
    struct selectors selectors;
    json_t *rows;

    if (!command_selectors(invocation, &selectors)
        || !command_collect_fields(invocation, "status project", &selectors.given))
        return false;

    struct pairs filters = selectors.given;
    if (*wanted) {
        pairs_add(arena, &filters, "project", text_slice(arena, wanted, name_size));
        pairs_add(arena, &filters, "version", wanted + name_size);
    }
    if (!build_names_list(&invocation->op, filters, MOST, &rows, &total))
        return false;
    if (total > MOST)
        log_line("these are the first %d of %zu builds; name a project", MOST, total);
    if (command_flag(invocation, "json")) {
        output_json(json_make(arena, "{sO}", "builds", rows));
        return true;
    }
    EACH_JSON(row, rows)
        json_put(row, "sha256", json_sprintf("%.12s", json_text_at(row, "sha256")));
    output_table(rows, pairs_without(arena, filters, "project version status").count
                           ? "sha256 filename status verdict cuda rocm torch sass gfx"
                           : "sha256 filename status cuda rocm torch sass gfx");
    return true;
}

static bool yank(struct invocation *invocation)
{
    const char *reason = command_flag(invocation, "reason");
    bool undo = command_flag(invocation, "undo");
    json_t *changes = json_keep(invocation->arena, json_object()), *answer;
    struct strings hashes = {0};

    json_put(changes, "yanked", undo ? json_false() : json_text(reason ? reason : ""));
    if (!build_names_resolve(&invocation->op, invocation->subject, true, &hashes))
        return false;
    EACH_STRING(sha256, hashes) {
        struct op op = invocation->op;
        if (!builds_change(&op, sha256, changes, &answer))
            return false;
        report(undo ? "Unyanked" : "Yanked", answer);
    }
    return true;
}

static bool delete_build(struct invocation *invocation)
{
    bool forget = command_flag(invocation, "forget");
    struct strings hashes = {0};
    json_t *answer;

    if (!build_names_resolve(&invocation->op, invocation->subject, command_flag(invocation, "all"),
                             &hashes))
        return hashes.count > 1
               && FAIL(invocation->err, ERROR_INVALID, "%s; or add --all",
                       invocation->err->message);
    EACH_STRING(sha256, hashes) {
        struct op op = invocation->op;
        if (!builds_delete(&op, sha256, forget, &answer))
            return false;
        report(forget ? "Forgot" : "Deleted", answer);
    }
    return true;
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
    struct strings hashes = {0};
    size_t failures = 0;

    EACH_STRING(name, invocation->operands)
        if (!build_names_resolve(&invocation->op, name, true, &hashes))
            return false;

    if (!hashes.count && !rescan_candidates(&invocation->op, &hashes))
        return false;
    EACH_STRING(sha256, hashes)
        failures += !rescan_one(invocation->op, sha256);
    return !failures
           || FAIL(invocation->err, ERROR_INVALID,
                   "%zu of %zu builds could not be read, and keep their facts", failures,
                   hashes.count);
}

const struct command build_commands[] = {
    {"build list", "[NAME[==VERSION]]", "List builds, or those that fit a machine",
     FLAGS(
         DATA_FLAG, SELECT_FLAG, CONDITION_FLAGS, {"project", "NAME", .help = "only this project"},
         {"status", "STATUS", .help = "only stable, staged, yanked, unstable or quarantined ones"},
         JSON_FLAG),
     .run = list},
    {"yank", "BUILD", "Mark a build as yanked; BUILD is its SHA-256, or NAME==VERSION",
     FLAGS(DATA_FLAG, {"reason", "TEXT", .help = "what installers show"},
           {"undo", .help = "take the yank back"}),
     .run = yank},
    {"delete", "BUILD", "Stop serving a build",
     FLAGS(DATA_FLAG, {"forget", .help = "also free its name for other bytes"},
           {"all", .help = "take every build of NAME==VERSION"}),
     .run = delete_build},
    {"rescan", "[BUILD...]", "Read stored builds again, keeping what was declared or overridden",
     FLAGS(DATA_FLAG, STORE_FLAGS), .run = rescan},
    {0}};
