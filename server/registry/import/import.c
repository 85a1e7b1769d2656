#include "registry/import/import.h"

#include "base/file.h"
#include "catalog/build_rows.h"
#include "formats/saved_text.h"
#include "registry/import/import_run.h"
#include "registry/publish/publish.h"

static bool read_table(struct import *import, const char *path)
{
    struct op *op = &import->op;
    const char *text;

    if (!saved_text_read(op->arena, path, TABLE_MAX_SIZE, &text, op->err))
        return false;
    if (!(import->request->table ? table_parse : table_parse_markdown)(
            op->arena, text, import->dists, &import->table, op->err))
        return FAIL(op->err, op->err->kind, "%s: %s", path, op->err->message);
    import_tell(import, IMPORT_DONE, "Read %zu rows from %s", import->table.count, path);
    EACH_STRING(note, import->table.notes)
        import_tell(import, IMPORT_NOTE, "%s", note);
    return true;
}

static bool find_table(struct import *import)
{
    if (import->request->no_table)
        return true;
    if (import->request->table)
        return read_table(import, import->request->table);
    EACH_STRING(path, import->readmes) {
        if (read_table(import, import_path(import, path)))
            return true;
        if (import->op.err->kind != ERROR_NOT_FOUND)
            return false;
    }
    import_tell(import, IMPORT_NOTE,
                "no table was found, so only the files give facts; --table names one");
    return true;
}

/* A dry run without a repository asks a temporary one, which knows what any new one does. */
static bool open_repository(struct arena *arena, const struct import_request *request,
                            struct registry *registry, struct error *err)
{
    if (registry_open(arena, request->data, !request->dry_run, registry, err))
        return true;
    if (!request->dry_run || err->kind != ERROR_NOT_FOUND)
        return false;
    const char *folder;
    return file_temporary_folder(arena, &folder, err)
           && registry_open(arena, folder, true, registry, err);
}

/* Files without a date come last. */
static int by_build_date(const void *left, const void *right)
{
    const struct import_file *one = left, *other = right;
    const char *date = facts_get(one->facts, "built"),
               *other_date = facts_get(other->facts, "built");
    int order = date && other_date ? strcmp(date, other_date) : COMPARE(!date, !other_date);

    return order ? order : strcmp(one->paths.items[0], other->paths.items[0]);
}

static bool look_up(struct op *op, const struct import_file *file, struct build **stored,
                    struct builds *namesakes)
{
    AUTO_TXN struct txn txn = {0};

    if (!op_begin(op, &txn, TXN_READ) || !build_rows_find(&txn, file->sha256, stored))
        return false;
    *stored = *stored && !(*stored)->upstream ? *stored : NULL;
    return build_rows_named(&txn, &file->package.name, namesakes);
}

/* For a dry run: would the repository, or an earlier file, keep its name from it? */
static bool foresee_name(struct import *import, const struct import_file *file,
                         struct builds namesakes)
{
    bool taken = false;

    EACH(build, namesakes)
        taken |= !facts_twin_difference(file->facts, build->package.facts);
    for (const struct import_file *other = import->files.items; other < file; other++)
        taken |= !other->held_by && !other->superseded_at
                 && text_equal(other->identity, file->identity)
                 && !facts_twin_difference(file->facts, other->facts);
    return !taken
           || FAIL(import->op.err, ERROR_CONFLICT,
                   "its name is taken by other bytes, and no known fact tells the two apart; say "
                   "in the table what differs");
}

static void tell_published(struct import *import, struct arena *arena,
                           const struct import_file *file, const json_t *answer)
{
    struct strings keys = text_split(arena, "cuda cudnn rocm label.torch built", " "),
                   details = {0};
    const char *path = file->paths.items[0], *status = json_text_at(answer, "status");

    if (import->table.count)
        PUSH(arena, details,
             file->row ? text_format(arena, "line %zu", file->row->line) : "no row in the table");
    EACH_STRING(key, keys)
        if (facts_get(file->facts, key))
            PUSH_FORMAT(arena, details, "%s %s", key, facts_get(file->facts, key));
    if (status && !text_equal(status, "stable"))
        PUSH(arena, details, status);
    import_tell(import, IMPORT_DONE, "%s %s%s%s", answer ? "Published" : "Would publish", path,
                details.count ? ": " : "", strings_join(arena, details, ", "));
    import_tell_warnings(import, path, answer);
}

/* Each file gets an arena of its own, so that memory does not grow with the collection. */
static bool take_file(struct import *import, const struct import_file *file)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = import->op;
    const char *path = file->paths.items[0];

    struct builds namesakes;
    struct build *stored;
    json_t *answer = NULL;

    op.arena = &arena;
    op.warnings = (struct strings){0};
    if (!look_up(&op, file, &stored, &namesakes))
        return false;
    /* Publishing it again would undo the deletion. */
    if (stored && stored->deleted) {
        import_tell(import, IMPORT_DONE, "Left out %s, which was deleted here", path);
        import->totals->known++;
        return true;
    }
    if (file->superseded_at && !stored) {
        import_tell(import, IMPORT_NOTE,
                    "%s is superseded by the first link of line %zu, and is left out", path,
                    file->superseded_at);
        return true;
    }
    if (file->held_by)
        return FAIL(op.err, ERROR_INVALID, "held back until line %zu is settled", file->held_by);
    if (import->request->dry_run
            ? !stored && !foresee_name(import, file, namesakes)
            : !publish_file(&op, import_path(import, path), file->fields, &answer))
        return false;
    if (stored)
        import_tell(import, IMPORT_DONE, "Already there: %s", path);
    else
        tell_published(import, &arena, file, answer);
    ++*(stored ? &import->totals->known : &import->totals->published);
    return true;
}

/* Among twins that fit equally well, the first published keeps the name. */
static bool take_files(struct import *import)
{
    size_t number = 0;

    SORT(import->files, by_build_date);
    EACH(file, import->files) {
        if (!import->request->dry_run)
            import_tell(import, IMPORT_PROGRESS, "[%zu/%zu] publishing %s", ++number,
                        import->files.count, file->paths.items[0]);
        if (take_file(import, file))
            continue;
        /* The next file would fare no better. */
        if (import->op.err->kind == ERROR_NO_SPACE || import->op.err->kind == ERROR_UNAVAILABLE)
            return false;
        import_tell(import, IMPORT_UNPLACED, "%s: %s", file->paths.items[0],
                    import->op.err->message);
    }
    return true;
}

bool import_collection(struct arena *arena, const struct import_request *request,
                       struct import_totals *totals, struct error *err)
{
    struct registry registry;
    struct import import = {
        .request = request,
        .totals = totals,
        .op = {.registry = &registry, .arena = arena, .err = err, .actor.scope = SCOPE_ADMIN}};

    *totals = (struct import_totals){0};
    if (!import_scan(&import) || !find_table(&import)
        || !open_repository(arena, request, &registry, err)
        || !store_configure(arena, &registry, &request->bucket, err))
        return false;
    import_read_files(&import);
    /* Its files would go out without their facts, and so past the advisories on those. */
    if (!import_match(&import) && import.table.count) {
        import_tell(&import, IMPORT_UNPLACED,
                    "the table places no row, so nothing is published; correct it, or give "
                    "--no-table");
        return true;
    }
    /* Before the wheels, which would otherwise be warned of missing libraries. */
    import_add_libraries(&import);
    import_attach_patches(&import);
    return take_files(&import);
}
