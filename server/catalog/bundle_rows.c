#include "catalog/bundle_rows.h"

#include "catalog/project_rows.h"
#include "catalog/query.h"

bool bundle_rows_all(struct txn *txn, struct bundles *bundles)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "bundles", NULL);

    *bundles = (struct bundles){0};
    while (rows_next(&rows)) {
        struct bundle bundle = {
            .id = rows_number(&rows, "id"),
            .sha256 = rows_text(&rows, "sha256"),
            .size = (uint64_t)rows_number(&rows, "size"),
            .name = rows_text(&rows, "name"),
            .version = rows_text(&rows, "version"),
            .projects = rows_text(&rows, "projects"),
            .dest = rows_text(&rows, "dest"),
            .uploaded = rows_text(&rows, "uploaded"),
            .libraries = rows_json(&rows, "libraries"),
        };
        if (!package_decode(txn->arena, rows_json(&rows, "package"), &bundle.package, txn->err)
            || !project_rows_narrow(txn, &bundle.projects, &bundle.is_narrowed))
            return false;
        if (*bundle.projects)
            PUSH(txn->arena, *bundles, bundle);
    }
    return !rows.failed;
}

bool bundle_rows_save(struct txn *txn, struct bundle *bundle, const json_t *files)
{
    if (!QUERY_RUN(txn, "bundle_save", NUMBER(bundle->id), TEXT(bundle->sha256),
                   NUMBER(bundle->size), TEXT(bundle->name), TEXT(bundle->version),
                   TEXT(bundle->projects), TEXT(bundle->dest), TEXT(bundle->uploaded),
                   JSON(json_keep(txn->arena, package_encode(&bundle->package))),
                   JSON(bundle->libraries)))
        return false;
    if (bundle->id)
        return true;
    bundle->id = query_inserted_id(txn);
    EACH_JSON(file, files)
        if (!QUERY_RUN(txn, "bundle_file_insert", NUMBER(bundle->id),
                       TEXT(json_text_at(file, "path")), TEXT(json_text_at(file, "link")),
                       TEXT(json_text_at(file, "sha256")), NUMBER(json_number_at(file, "size")),
                       NUMBER(json_number_at(file, "start"))))
            return false;
    return true;
}

bool bundle_rows_files(struct txn *txn, const struct bundle *bundle, json_t **files)
{
    AUTO_ROWS struct rows rows = ROWS_OPEN(txn, "bundle_files", NUMBER(bundle->id));

    *files = json_keep(txn->arena, json_array());
    while (rows_next(&rows))
        json_push(*files, "{ss ss? ss? sI}", "path", rows_text(&rows, "path"), "link",
                  rows_text(&rows, "link"), "sha256", rows_text(&rows, "sha256"), "size",
                  (json_int_t)rows_number(&rows, "size"));
    return !rows.failed;
}

bool bundle_rows_remove(struct txn *txn, const struct bundle *bundle)
{
    return QUERY_RUN(txn, "bundle_remove", NUMBER(bundle->id));
}

bool bundle_rows_attachments(struct txn *txn, const char *sha256, const char *filename,
                             struct attachments *attachments)
{
    AUTO_ROWS struct rows rows = ROWS_OPEN(txn, "attachments", TEXT(sha256));

    *attachments = (struct attachments){0};
    while (rows_next(&rows)) {
        const char *projects = rows_text(&rows, "projects");
        if (!project_rows_narrow(txn, &projects, &(bool){0}))
            return false;
        if (*projects && text_equal(text_base_name(rows_text(&rows, "path")), filename))
            PUSH(txn->arena, *attachments,
                 {projects, rows_text(&rows, "blob"), (uint64_t)rows_number(&rows, "blob_size"),
                  (uint64_t)rows_number(&rows, "start"), (uint64_t)rows_number(&rows, "size")});
    }
    return !rows.failed;
}
