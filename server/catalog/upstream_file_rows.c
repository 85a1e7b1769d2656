#include "catalog/upstream_file_rows.h"

#include "catalog/query.h"

static bool read_file(struct rows *rows, struct upstream_file *file)
{
    size_t size;
    const char *package = rows_bytes(rows, "package", &size);

    *file = (struct upstream_file){
        .id = rows_number(rows, "id"),
        .upstream = rows_text(rows, "upstream"),
        .places = (uint32_t)rows_number(rows, "places"),
        .withheld = rows_text(rows, "withheld"),
        .url = rows_text(rows, "url"),
        .filename = rows_text(rows, "filename"),
        .tag = rows_text(rows, "tag"),
        .sha256 = rows_text(rows, "sha256"),
        .stand_in = rows_text(rows, "stand_in"),
        .size = (uint64_t)rows_number(rows, "size"),
        .uploaded = rows_text(rows, "uploaded"),
        .yanked = rows_text(rows, "yanked"),
        .requires_python = rows_text(rows, "requires_python"),
        .metadata_sha256 = rows_text(rows, "metadata_sha256"),
        .metadata = rows_text(rows, "content"),
    };
    return package_unpack(rows->arena, package, size, &file->package, rows->txn->err);
}

static bool read_files(struct txn *txn, const char *query, const struct argument *arguments,
                       struct upstream_files *files)
{
    AUTO_ROWS struct rows rows = rows_open(txn, query, arguments);
    struct upstream_file file;

    *files = (struct upstream_files){0};
    while (rows_next(&rows)) {
        if (!read_file(&rows, &file))
            return false;
        PUSH(txn->arena, *files, file);
    }
    return !rows.failed;
}

bool upstream_file_rows_of(struct txn *txn, const char *upstream, const char *project,
                           const struct version *release, struct upstream_files *files)
{
    struct version public = release ? version_public(release) : (struct version){0};
    const char *first = release ? version_key(txn->arena, &public) : "";

    return read_files(txn, "upstream_files_of_project",
                      ARGUMENTS(TEXT(upstream), TEXT(project), TEXT(first),
                                TEXT(release ? text_format(txn->arena, "%s.", first) : "\x7F")),
                      files);
}

bool upstream_file_rows_at(struct txn *txn, const char *key, struct upstream_files *files)
{
    return read_files(txn, "upstream_files_at", ARGUMENTS(TEXT(key)), files);
}

bool upstream_file_rows_named(struct txn *txn, const char *upstream, const struct filename *name,
                              struct upstream_files *files)
{
    return read_files(txn, "upstream_files_named",
                      ARGUMENTS(TEXT(upstream), TEXT(name->project), TEXT(name->text)), files);
}

bool upstream_file_rows_get(struct txn *txn, int64_t id, struct upstream_file *file)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "upstream_file_by_id", ARGUMENTS(NUMBER(id)));

    return rows_next(&rows)
               ? read_file(&rows, file)
               : !rows.failed
                     && FAIL(txn->err, ERROR_NOT_FOUND, "its upstream no longer lists this file");
}

bool upstream_file_rows_first_young(struct txn *txn, const char *upstream, const char *project,
                                    int64_t *time)
{
    AUTO_ROWS struct rows rows =
        rows_open(txn, "upstream_first_young", ARGUMENTS(TEXT(upstream), TEXT(project)));

    *time = rows_next(&rows) ? rows_number(&rows, "time") : 0;
    return !rows.failed;
}

bool upstream_file_rows_save(struct txn *txn, const struct upstream_file *file, bool *has_changed)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct filename *name = &file->package.name;
    struct buffer package = package_pack(&scratch, &file->package);

    bool is_saved = query_run(
        txn, "upstream_file_save",
        ARGUMENTS(NUMBER(file->id), TEXT(file->upstream), TEXT(name->project), NUMBER(file->places),
                  TEXT(file->withheld), TEXT(file->url), TEXT(file->filename), TEXT(file->tag),
                  TEXT(file->sha256), TEXT(file->stand_in), NUMBER(file->size),
                  TEXT(file->uploaded), TEXT(file->yanked), TEXT(file->requires_python),
                  TEXT(file->metadata_sha256), TEXT(filename_identity(&scratch, name)),
                  TEXT(version_key(&scratch, &name->version)),
                  TEXT(strings_join(&scratch, name->platform, ".")),
                  TEXT(facts_get(file->package.facts, "accelerator")),
                  BYTES(package.data, package.size)));
    *has_changed |= is_saved && query_changed_rows(txn);
    return is_saved;
}

bool upstream_file_rows_save_metadata(struct txn *txn, const struct upstream_file *file)
{
    return query_run(txn, "upstream_metadata_save",
                     ARGUMENTS(NUMBER(file->id), TEXT(file->metadata)));
}

bool upstream_file_rows_remove(struct txn *txn, const struct upstream_file *file)
{
    return query_run(txn, "upstream_file_remove", ARGUMENTS(NUMBER(file->id)));
}

bool upstream_file_rows_note_use(struct txn *txn, const char *sha256, int64_t milliseconds)
{
    return query_run(txn, "upstream_file_used", ARGUMENTS(TEXT(sha256), NUMBER(milliseconds)));
}

bool upstream_file_rows_cached_bytes(struct txn *txn, uint64_t *bytes)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "cache_bytes", NULL);

    *bytes = rows_next(&rows) ? (uint64_t)rows_number(&rows, "bytes") : 0;
    return !rows.failed;
}

bool upstream_file_rows_least_used(struct txn *txn, struct strings *hashes)
{
    return query_strings(txn, "cache_least_used", NULL, hashes);
}
