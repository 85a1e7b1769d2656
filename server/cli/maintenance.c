/* Commands on the repository as a whole. */
#include "cli/commands.h"
#include "cli/output.h"
#include "registry/maintenance/backup.h"
#include "registry/maintenance/check.h"
#include "registry/maintenance/gc.h"
#include "registry/maintenance/move.h"
#include "registry/manage/retention.h"

#define REPAIR "uploading a file again repairs it"

static void tell(const char *line)
{
    output_line("%s", line);
}

static double mebibytes(const struct report *report)
{
    return (double)report->bytes / (double)MIB;
}

static bool check(struct invocation *invocation)
{
    struct check_request request = {command_flag(invocation, "quick") != NULL,
                                    command_flag(invocation, "repair-from")};
    struct report report = {.tell = tell};

    if (!check_repository(&invocation->op, request, &report))
        return false;
    output_line("Files: %zu, repaired: %zu, damaged: %zu", report.files, report.handled,
                report.damaged);
    if (report.damaged)
        return FAIL(invocation->err, ERROR_INVALID,
                    "there is damage; " REPAIR ", as does --repair-from BACKUP, and "
                    "'wheelyard restore' replaces a catalog");
    return !report.suspect
           || FAIL(invocation->err, ERROR_INVALID,
                   "a token reached past its projects; 'wheelyard advisory remove ID' takes its "
                   "work back, and 'wheelyard advisory change ID --project NAME' accepts it");
}

/* A full disk must not keep gc from the files that are deleted already. */
static bool expire(struct invocation *invocation, bool dry_run, struct report *report)
{
    json_t *answer = NULL;

    if (!(dry_run ? retention_list : retention_apply)(&invocation->op, &answer)) {
        output_line("Old dev releases stay until the next gc: %s", invocation->err->message);
        return invocation->err->kind == ERROR_NO_SPACE;
    }
    EACH_JSON(build, json_object_get(answer, "expired")) {
        output_line("%s: %s %s (dev release of %.10s)", dry_run ? "would delete" : "deleted",
                    json_text_at(build, "sha256"), json_text_at(build, "filename"),
                    json_text_at(build, "uploaded"));
        report->handled += dry_run;
        report->bytes += dry_run ? (uint64_t)json_number_at(build, "size") : 0;
    }
    return true;
}

static bool gc(struct invocation *invocation)
{
    struct gc_request request = {command_flag(invocation, "orphans") != NULL,
                                 command_flag(invocation, "dry-run") != NULL};
    struct report report = {.tell = tell};
    size_t orphans;

    if (!expire(invocation, request.dry_run, &report)
        || !gc_collect(&invocation->op, request, &report, &orphans))
        return false;
    output_line("%s: %zu (%.1f MiB)", request.dry_run ? "To remove" : "Removed", report.handled,
                mebibytes(&report));
    if (orphans)
        output_line("Unknown to the catalog, and kept: %zu. --orphans removes those too.", orphans);
    return true;
}

static bool sum_up_copies(struct invocation *invocation, const struct report *report)
{
    if (report->left_out)
        output_line("Cached files left out, since they can be fetched again: %zu. --with-cache "
                    "takes those too.",
                    report->left_out);
    output_line("Files: %zu, copied: %zu (%.1f MiB), damaged: %zu", report->files, report->handled,
                mebibytes(report), report->damaged);
    return !report->damaged
           || FAIL(invocation->err, ERROR_INVALID,
                   "everything but the damaged files was copied; " REPAIR);
}

static bool backup(struct invocation *invocation)
{
    struct backup_request request = {
        invocation->subject, command_flag(invocation, "verify") != NULL,
        command_flag(invocation, "prune") != NULL, command_flag(invocation, "with-cache") != NULL};
    struct report report = {.tell = tell};

    return (*request.folder || FAIL(invocation->err, ERROR_INVALID, "FOLDER is empty; name one"))
           && backup_make(&invocation->op, request, &report) && sum_up_copies(invocation, &report);
}

static bool restore(struct invocation *invocation)
{
    struct report report = {.tell = tell};

    return backup_restore(invocation->subject, command_flag(invocation, "data"), &report,
                          invocation->err)
           && sum_up_copies(invocation, &report);
}

static bool move(struct invocation *invocation)
{
    struct report report = {.tell = tell};

    if (!move_to_bucket(&invocation->op, &report) || !sum_up_copies(invocation, &report))
        return false;
    output_line("The repository uses the bucket. Once 'wheelyard check' passes and its server has "
                "the same settings, %s/files can be emptied.",
                command_flag(invocation, "data"));
    return true;
}

const struct command maintenance_commands[] = {
    {"check", "", "Verify the catalog and every file's hash",
     FLAGS(DATA_FLAG, {"quick", .help = "compare only the files' sizes"},
           {"repair-from", "BACKUP", .help = "replace damaged files with that backup's"},
           STORE_FLAGS),
     .run = check},
    {"gc", "", "Delete old dev releases, and remove the files of what was deleted",
     FLAGS(DATA_FLAG, {"orphans", .help = "also remove files that the catalog does not know"},
           {"dry-run", .help = "only say what would go"}, STORE_FLAGS),
     .run = gc},
    {"backup", "FOLDER", "Copy the repository into a folder, or bring that copy up to date",
     FLAGS(DATA_FLAG,
           {"with-cache", .help = "also copy the cached files that can be fetched again"},
           {"verify", .help = "hash all of the folder's files now, not only those that are due"},
           {"prune", .help = "remove the files of what was deleted from the folder"}, STORE_FLAGS),
     .run = backup},
    {"restore", "BACKUP", "Make a repository from a backup", FLAGS(DATA_FLAG), .run = restore,
     .repository = REPOSITORY_UNUSED},
    {"move", "", "Move the files from the disk into a bucket; it can resume",
     FLAGS(DATA_FLAG, STORE_FLAGS), .run = move},
    {0}};
