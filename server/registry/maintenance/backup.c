#include "registry/maintenance/backup.h"

#include <fcntl.h>
#include <unistd.h>

#include "catalog/repository_rows.h"
#include "registry/core/audit_log.h"
#include "registry/core/data_folder.h"
#include "registry/maintenance/backup_files.h"
#include "registry/maintenance/check.h"

#define BACKUP_OWNER "repository-id"
#define DRAFT "draft.sqlite"

static bool holds_repository(const char *folder)
{
    return file_size_in(folder, DATA_FOLDER_CATALOG) > 0
           || file_size_in(folder, DATA_FOLDER_CATALOG "-wal") > 0;
}

/* A draft is the catalog of a backup or a restore that is under way. */

static bool clear_draft(struct op *op, const char *folder)
{
    static const char *const names[] = {DRAFT "-wal", DRAFT "-shm", DRAFT "-journal", DRAFT};

    EACH_OF(name, names)
        if (!file_remove(file_path_in(op->arena, folder, *name), op->err))
            return false;
    return true;
}

/* Syncs the whole file system, since an interrupted run may have left files that this one kept. */
static bool publish_draft(struct op *op, const char *folder, const char *name)
{
    const char *draft = file_path_in(op->arena, folder, DRAFT);
    AUTO_FD int fd = -1;
    uint64_t size;

    /* Closing moves the log into the database, and tells of a failure only by leaving the log. */
    if (file_size_in(folder, DRAFT "-wal") >= 0)
        return FAIL(op->err, ERROR_INTERNAL, "cannot finish %s; is the disk full?", draft);
    return file_open(draft, &fd, &size, op->err)
           && ((fsync(fd) == 0 && syncfs(fd) == 0) || FAIL_ERRNO(op->err, "cannot sync %s", draft))
           && file_rename(draft, file_path_in(op->arena, folder, name), op->err);
}

/* Makes it an operation on the draft, with the same files. `arena` closes the draft. */
static bool open_draft(struct op *op, struct arena *arena, const char *folder,
                       struct report *report)
{
    struct registry *registry = ARENA_NEW(arena, struct registry);

    *registry = *op->registry;
    op->registry = registry;
    op->arena = arena;
    return catalog_open(arena, file_path_in(arena, folder, DRAFT), CATALOG_DRAFT,
                        &registry->catalog, op->err)
           && check_catalog(op, report)
           && (!report->damaged
               || FAIL(op->err, ERROR_INTERNAL, "the catalog is damaged, so it was not copied"));
}

/* Making one */

static bool claim_folder(struct op *op, const char *folder, const char *id)
{
    const char *path = file_path_in(op->arena, folder, BACKUP_OWNER);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    struct buffer owner = {.arena = op->arena};

    if (fd < 0)
        return FAIL_ERRNO(op->err, "cannot open %s", path);
    if (!file_read_rest(fd, KIB, &owner, op->err))
        return false;
    if (text_equal(buffer_text(&owner), id))
        return true;
    if (file_size_in(folder, BACKUP_CATALOG) >= 0)
        return FAIL(op->err, ERROR_CONFLICT,
                    "%s holds the backup of another repository; choose another folder", folder);
    return ((ftruncate(fd, 0) == 0 && lseek(fd, 0, SEEK_SET) == 0)
            || FAIL_ERRNO(op->err, "cannot write %s", path))
           && file_write(fd, id, strlen(id), op->err);
}

static bool draft_from_catalog(struct op *op, const char *folder)
{
    AUTO_TXN struct txn txn = {0};
    struct repository repository;

    return op_begin(op, &txn, TXN_READ) && repository_rows_read(&txn, &repository)
           && claim_folder(op, folder, repository.id) && clear_draft(op, folder)
           && repository_rows_copy(&txn, file_path_in(op->arena, folder, DRAFT));
}

/* The draft then has them as evicted, so it wants just the files that the backup has. */
static bool leave_out_cache(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_WRITE) && file_rows_evict_cached(&txn, &report->left_out)
           && (!report->left_out || txn_commit(&txn));
}

static bool fill_backup(struct op *op, struct backup_request request,
                        const struct blob_store *files, struct report *report,
                        struct strings *unwanted)
{
    AUTO_ARENA struct arena arena = {0};
    struct op draft = *op;

    return open_draft(&draft, &arena, request.folder, report)
           && (request.with_cache || leave_out_cache(&draft, report))
           && backup_files_update(&draft, request, files, report, op->arena, unwanted);
}

bool backup_make(struct op *op, struct backup_request request, struct report *report)
{
    AUTO_FD int own_hold = -1;
    AUTO_FD int backup_hold = -1;
    struct blob_store *files;

    /* Files without an owner are those of a repository that has lost its catalog. */
    if (holds_repository(request.folder)
        || (blob_folder_has_files(request.folder)
            && file_size_in(request.folder, BACKUP_OWNER) < 0))
        return FAIL(op->err, ERROR_CONFLICT,
                    "%s holds a repository; a backup needs a folder of its own", request.folder);
    if (!blob_store_open(op->arena, request.folder, &files, op->err)
        || !blob_store_hold(files, BLOB_HOLD_ALONE, &backup_hold, op->err)
        || !blob_store_hold(op->registry->blobs, BLOB_HOLD_SHARED, &own_hold, op->err))
        return false;
    blob_clear_leftovers(files);

    struct strings unwanted = {0};
    if (!draft_from_catalog(op, request.folder)
        || !fill_backup(op, request, files, report, &unwanted)
        || !publish_draft(op, request.folder, BACKUP_CATALOG))
        return false;
    EACH_STRING(sha256, unwanted) {
        if (!blob_remove(files, sha256, op->err))
            return false;
        report->tell(text_format(op->arena, "pruned: %s", sha256));
    }
    return true;
}

/* Restoring one */

/* A plain copy, so that the backup is only read. */
static bool draft_from_backup(struct op *op, const char *folder, const char *data)
{
    const char *path = file_path_in(op->arena, data, DRAFT);
    AUTO_FD int original = -1;
    uint64_t size;

    if (!clear_draft(op, data)
        || !file_open(file_path_in(op->arena, folder, BACKUP_CATALOG), &original, &size, op->err))
        return false;
    if (!size)
        return FAIL(op->err, ERROR_INVALID, "%s/" BACKUP_CATALOG " is empty", folder);

    AUTO_FD int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return (copy >= 0 || FAIL_ERRNO(op->err, "cannot create %s", path))
           && file_stream(original, 0, size, file_as_sink(&copy), op->err);
}

static bool mark_restored(struct op *op, const char *folder)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_WRITE) && repository_rows_mark_restored(&txn)
           && audit_log_commit(op, &txn, "repository.restore", folder, NULL);
}

static bool fill_repository(struct op *op, const char *folder, const struct blob_store *files,
                            const char *data, struct report *report)
{
    AUTO_ARENA struct arena arena = {0};
    struct op draft = *op;

    return open_draft(&draft, &arena, data, report) && mark_restored(&draft, folder)
           && inventory_copy(&draft, (struct copying){files, op->registry->blobs, true, report});
}

static bool check_target(const char *data, struct error *err)
{
    if (file_size_in(data, BACKUP_OWNER) >= 0)
        return FAIL(err, ERROR_CONFLICT, "%s holds a backup; give --data a folder of its own",
                    data);
    if (!data_folder_check_vacant(data, err))
        return false;
    return !holds_repository(data)
           || FAIL(err, ERROR_CONFLICT,
                   "%s holds a repository; choose another folder, or stop its server and "
                   "move " DATA_FOLDER_CATALOG
                   "* away. 'wheelyard check --repair-from' mends single files",
                   data);
}

bool backup_restore(const char *folder, const char *data, struct report *report, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO_FD int backup_hold = -1;
    AUTO_FD int own_hold = -1;
    struct registry registry = {0};
    struct op op = {.registry = &registry, .arena = &arena, .err = err, .actor.scope = SCOPE_ADMIN};
    struct blob_store *files;

    /* The target is checked twice: a server may be started on it meanwhile. */
    return data_folder_open_backup(&arena, folder, &files, err) && check_target(data, err)
           && blob_store_open(&arena, data, &registry.blobs, err)
           && blob_store_hold(files, BLOB_HOLD_SHARED, &backup_hold, err)
           && blob_store_hold(registry.blobs, BLOB_HOLD_ALONE, &own_hold, err)
           && draft_from_backup(&op, folder, data)
           && fill_repository(&op, folder, files, data, report) && check_target(data, err)
           && publish_draft(&op, data, DATA_FOLDER_CATALOG);
}
