/* What comes with a collection's wheels: its libraries and its patches. */
#include <unistd.h>

#include "base/file.h"
#include "registry/import/import_run.h"
#include "registry/manage/advisories.h"
#include "registry/manage/bundles.h"
#include "registry/publish/bundle_intake.h"
#include "registry/publish/patch_intake.h"

#define BUNDLE_NAME "usr_local_lib"

/* The version is the newest build date, so that the same collection gives the same bundle. */
static void add_bundle(struct import *import, const char *path)
{
    struct op *op = &import->op;
    struct strings projects = {0};
    struct pairs fields = {0};
    const char *newest = "0";
    json_t *answer = NULL;

    EACH(file, import->files) {
        const char *built = facts_get(file->facts, "built");
        strings_add(op->arena, &projects, file->package.name.project);
        if (built && strcmp(built, newest) > 0)
            newest = built;
    }
    strings_sort(projects);
    const char *version = text_replace(op->arena, newest, "-", ".");
    pairs_add(op->arena, &fields, "name", BUNDLE_NAME);
    pairs_add(op->arena, &fields, "version", version);
    pairs_add(op->arena, &fields, "project", strings_join(op->arena, projects, ","));
    pairs_add(op->arena, &fields, "dest", BUNDLE_USUAL_DEST);
    if (!import->request->dry_run
        && !bundle_intake_add_path(op, import_path(import, path), fields, &answer)) {
        import_tell(import, IMPORT_UNPLACED, "%s: %s", path, op->err->message);
        return;
    }
    import_tell(import, IMPORT_DONE, "%s %s as the bundle " BUNDLE_NAME " %s, for %s",
                import->request->dry_run ? "Would add" : "Added", path, version,
                pairs_get(fields, "project"));
    import_tell_warnings(import, path, answer);
}

void import_add_libraries(struct import *import)
{
    if (import->bundles.count > 1)
        import_tell(import, IMPORT_UNPLACED,
                    "%s: there are several sets of libraries; keep one, or add each with "
                    "'wheelyard bundle add'",
                    strings_join(import->op.arena, import->bundles, ", "));
    else if (import->bundles.count && import->files.count)
        add_bundle(import, import->bundles.items[0]);
}

/* The one advisory with that target or, without one, with a target of the file's name. */
static bool find_advisory(struct op *op, const char *path, const char *target, json_t **found)
{
    const char *wanted = target ? target : text_base_name(path);
    json_t *answer;
    size_t count = 0;

    if (!advisories_list(op, &answer))
        return false;
    EACH_JSON(advisory, json_object_get(answer, "advisories")) {
        const char *named = json_text_at(advisory, "target");
        if (named && text_equal(target ? named : text_base_name(named), wanted)) {
            *found = advisory;
            count++;
        }
    }
    if (!count)
        return FAIL(op->err, ERROR_NOT_FOUND,
                    "no advisory names %s as its target; add one with 'wheelyard advisory add', "
                    "then import again",
                    wanted);
    return count == 1
           || FAIL(op->err, ERROR_CONFLICT, "%zu advisories name %s as their target; %s", count,
                   wanted,
                   target ? "attach it to one of them by its ID" : "give --patch FILE=TARGET");
}

static bool attach_patch(struct import *import, const char *path, const char *given_target)
{
    AUTO_FD int fd = -1;
    struct op *op = &import->op;
    json_t *advisory = NULL, *answer = NULL;
    uint64_t size;

    if (!file_open(path, &fd, &size, op->err) || !find_advisory(op, path, given_target, &advisory))
        return false;
    const char *target = json_text_at(advisory, "target");
    const char *id = text_format(op->arena, "%lld", json_number_at(advisory, "id"));
    /* A file that merely lies in the folder must not undo what an admin attached since. */
    if (!given_target && json_is_object(json_object_get(advisory, "patch"))) {
        import_tell(import, IMPORT_DONE, "Advisory %s already has a patch for %s", id, target);
        return true;
    }
    if (!import->request->dry_run && !patch_intake_attach_path(op, id, target, path, &answer))
        return false;
    import_tell(import, IMPORT_DONE, "%s %s to advisory %s, for %s",
                import->request->dry_run ? "Would attach" : "Attached", path, id, target);
    import_tell_warnings(import, path, answer);
    return true;
}

static size_t count_namesakes(struct strings paths, const char *path)
{
    size_t count = 0;

    EACH_STRING(other, paths)
        count += text_equal(text_base_name(other), text_base_name(path));
    return count;
}

void import_attach_patches(struct import *import)
{
    struct strings given = {0};

    EACH(patch, import->request->patches) {
        /* FILE may be relative to the folder as well as to the working directory. */
        const char *inside = import_path(import, patch->key);
        bool is_inside = access(patch->key, F_OK) != 0 && access(inside, F_OK) == 0;
        PUSH(import->op.arena, given, patch->key);
        if (!attach_patch(import, is_inside ? inside : patch->key, patch->value))
            import_tell(import, IMPORT_UNPLACED, "%s: %s", patch->key, import->op.err->message);
    }
    EACH_STRING(path, import->patches) {
        if (count_namesakes(given, path))
            continue;
        if (count_namesakes(import->patches, path) > 1)
            import_tell(import, IMPORT_UNPLACED,
                        "%s: several patches have this name; choose with --patch FILE=TARGET",
                        path);
        else if (!attach_patch(import, import_path(import, path), NULL))
            import_tell(import, IMPORT_UNPLACED, "%s: %s", path, import->op.err->message);
    }
}
