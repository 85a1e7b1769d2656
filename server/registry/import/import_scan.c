/* Finding and reading the files of a collection. */
#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/file.h"
#include "blob/blob.h"
#include "inspect/inspect.h"
#include "pkg/name_facts.h"
#include "registry/import/import_run.h"

enum { MAX_FILES = 50000 };

#define LIBRARY_NAMES                                                                              \
    "usr_local_lib usr_local_lib.zip usr_local_lib.tar usr_local_lib.tar.gz usr_local_lib.tgz"

static void close_walk(void *walk)
{
    fts_close(walk);
}

static bool is_repository(const struct import *import, const FTSENT *entry)
{
    struct stat data;

    return stat(import->request->data, &data) == 0 && data.st_dev == entry->fts_statp->st_dev
           && data.st_ino == entry->fts_statp->st_ino;
}

static bool is_in_patch_folder(struct arena *arena, const char *path)
{
    const char *lower = text_lower(arena, text_format(arena, "/%s", path));

    return strstr(lower, "/patch/") || strstr(lower, "/patches/");
}

static bool looks_like_a_package(const char *name)
{
    const char *ending = strrchr(name, '.');

    return ending
           && text_is_one_of(ending, ".egg .exe .msi .rpm .deb .dmg .zip .gz .tgz .bz2 .xz .tar "
                                     ".7z .001 .rar .zst .part .conda");
}

static void sort_file(struct import *import, const char *path)
{
    struct arena *arena = import->op.arena;
    const char *name = filename_repair(arena, path), *lower = text_lower(arena, name);
    struct filename parsed;

    if (text_ends(lower, ".whl") || filename_parse(arena, name, &parsed, ERROR_IGNORED)) {
        PUSH(arena, import->dists, path);
    } else if (text_starts(lower, "readme")) {
        if (!strchr(path, '/'))
            PUSH(arena, import->readmes, path);
    } else if (is_in_patch_folder(arena, path)) {
        PUSH(arena, import->patches, path);
    } else if (looks_like_a_package(lower)) {
        import_tell(import, IMPORT_NOTE, "%s is neither a wheel nor an sdist, and is passed over",
                    path);
    }
}

/* Returns whether to look inside it. */
static bool visit(struct import *import, const FTSENT *entry)
{
    const char *inside = entry->fts_path + strlen(import->request->folder);
    const char *path = text_copy(import->op.arena, inside + strspn(inside, "/"));

    if (*entry->fts_name == '.' || text_equal(entry->fts_name, "__MACOSX"))
        return false;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        import_tell(import, IMPORT_UNPLACED, "%s: %s", path, strerror(entry->fts_errno));
    else if (text_is_one_of(entry->fts_name, LIBRARY_NAMES))
        PUSH(import->op.arena, import->bundles, path);
    else if (entry->fts_info == FTS_D)
        return !is_repository(import, entry);
    else if (entry->fts_info != FTS_DC)
        sort_file(import, path);
    return false;
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

bool import_scan(struct import *import)
{
    const char *folder = import->request->folder;
    char *roots[] = {text_copy(import->op.arena, folder), NULL};
    struct error *err = import->op.err;
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    size_t seen = 0;

    if (!walk)
        return FAIL_ERRNO(err, "cannot read the folder %s", folder);
    arena_defer(import->op.arena, close_walk, walk);
    for (FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DP)
            continue;
        if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_info != FTS_D)
            return FAIL(err, ERROR_INVALID, "cannot read the folder %s: %s", folder,
                        strerror(entry->fts_errno ? entry->fts_errno : ENOTDIR));
        if (++seen > MAX_FILES)
            return FAIL(err, ERROR_TOO_LARGE, "%s holds over %d files; import its folders singly",
                        folder, MAX_FILES);
        if (entry->fts_level != FTS_ROOTLEVEL && !visit(import, entry))
            fts_set(walk, entry, FTS_SKIP);
    }
    return import->dists.count
           || FAIL(err, ERROR_INVALID, "%s holds no wheel or sdist; name the folder that has them",
                   folder);
}

/* Only the package outlives the inspection, so that memory stays small. */
static bool inspect(struct import *import, int fd, uint64_t size, struct import_file *file)
{
    AUTO_ARENA struct arena scratch = {0};
    struct op *op = &import->op;
    struct inspect_input input = {fd, size, text_base_name(file->paths.items[0]),
                                  .scratch_folder = blob_scratch_folder(op->registry->blobs)};
    struct inspection inspection;
    struct filename given;

    if (!inspect_in_child(&scratch, &input, &inspection, op->err)
        || !package_decode(op->arena, json_keep(op->arena, package_encode(&inspection.package)),
                           &file->package, op->err)
        || !filename_parse_variant(&scratch, filename_repair(&scratch, input.filename), &given,
                                   op->err))
        return false;
    file->given_identity = filename_identity(op->arena, &given);
    file->identity = filename_identity(op->arena, &file->package.name);
    return true;
}

/* The innermost folder counts first, and the file itself before any. */
static struct facts read_folders(struct arena *arena, const char *path,
                                 const struct import_file *file)
{
    struct strings parts = text_split(arena, path, "/");
    struct facts said = {0}, kept = {0};

    for (size_t i = parts.count; i > 1; i--)
        name_facts_of_folder(arena, parts.items[i - 2], &said);
    EACH(fact, said) {
        const char *read = facts_get(file->package.facts, fact->key);
        if (!read || fact_values_agree(fact->key, read, fact->value))
            PUSH(arena, kept, *fact);
    }
    return kept;
}

/* Of copies in cu90/ and cu92/, neither folder tells the file's CUDA. */
static void add_copy(struct arena *arena, const char *path, struct import_file *file)
{
    struct facts said = read_folders(arena, path, file);

    PUSH(arena, file->paths, path);
    EACH(fact, said) {
        const char *known = facts_get(file->folder_facts, fact->key);
        if (known && !fact_values_agree(fact->key, known, fact->value))
            strings_add(arena, &file->disputed, fact->key);
        facts_offer(arena, &file->folder_facts, *fact, NULL);
    }
    EACH_STRING(key, file->disputed)
        facts_remove(&file->folder_facts, key);
}

static bool read_file(struct import *import, const char *path)
{
    AUTO_FD int fd = -1;
    struct op *op = &import->op;
    struct import_file file = {0};
    uint64_t size;

    if (!file_open(import_path(import, path), &fd, &size, op->err))
        return false;
    if (!(file.sha256 = digest_file(op->arena, DIGEST_SHA256, fd, size)))
        return FAIL_ERRNO(op->err, "cannot read it");
    EACH(other, import->files) {
        if (text_equal(other->sha256, file.sha256)) {
            import_tell(import, IMPORT_NOTE, "%s is a copy of %s", path, other->paths.items[0]);
            add_copy(op->arena, path, other);
            return true;
        }
    }
    PUSH(op->arena, file.paths, path);
    if (!inspect(import, fd, size, &file))
        return false;
    file.facts = file.package.facts;
    file.folder_facts = read_folders(op->arena, path, &file);
    PUSH(op->arena, import->files, file);
    return true;
}

void import_read_files(struct import *import)
{
    size_t number = 0;

    EACH_STRING(path, import->dists) {
        import_tell(import, IMPORT_PROGRESS, "[%zu/%zu] reading %s", ++number, import->dists.count,
                    path);
        if (!read_file(import, path))
            import_tell(import, IMPORT_UNPLACED, "%s: %s", path, import->op.err->message);
    }
}
