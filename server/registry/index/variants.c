#include "registry/index/variants.h"

#include "pkg/name.h"
#include "pkg/variant.h"
#include "registry/core/offer.h"

/* Views share the file, since it may name labels that a view does not list. */
static struct variants_file file_of(struct op *op, const struct build *build)
{
    const struct filename *name = &build->package.name;
    const char *file = variant_file_name(op->arena, name),
               *view = op->stage ? text_format(op->arena, "/stage=%s", op->stage) : "";

    return (struct variants_file){
        file, .uploaded = build->uploaded,
        .url = text_format(op->arena, "%s%s/simple/%s/%s", op->base.path ? op->base.path : "",
                           op->is_static ? "" : view, name->project, url_encode(op->arena, file))};
}

bool variants_gather(struct op *op, struct builds builds, struct variants_files *files)
{
    const char *version = NULL;
    json_t *all = NULL;

    *files = (struct variants_files){0};
    EACH(build, builds) {
        if (!build->package.name.variant)
            continue;
        if (!text_equal(version, build->version_key)) {
            version = build->version_key;
            all = json_keep(op->arena, json_object());
            PUSH(op->arena, *files, file_of(op, build));
        }
        if (!variant_merge(op->arena, &build->package, all, op->err))
            return false;
        if (files->items)
            files->items[files->count - 1].text = json_to_text(op->arena, all, JSON_SORT_KEYS);
    }
    return true;
}

bool variants_find(struct op *op, const char *project, const char *name, const char **text)
{
    AUTO_TXN struct txn txn = {0};
    const char *normal = name_normalize(op->arena, project);
    struct variants_files files = {0};
    struct builds builds;

    if (normal && text_ends(name, "-variants.json")
        && !(op_begin(op, &txn, TXN_READ) && offer_check_project(&txn, normal)
             && build_rows_of_project(&txn, normal, NULL, &builds)
             && variants_gather(op, builds, &files)))
        return false;
    *text = NULL;
    EACH(file, files)
        *text = text_equal(file->name, name) ? file->text : *text;
    return *text
           || FAIL(op->err, ERROR_NOT_FOUND,
                   "there is no such file here; a project's page links its files");
}

bool variants_admit(struct txn *txn, const struct package *package)
{
    json_t *all = json_keep(txn->arena, json_object());
    struct builds others;

    if (!package->name.variant)
        return true;
    if (!build_rows_own(txn, package->name.project, &package->name.version, &others))
        return false;
    EACH(other, others)
        if (other->package.name.variant
            && !variant_merge(txn->arena, &other->package, all, txn->err))
            return false;
    return variant_merge(txn->arena, package, all, txn->err);
}
