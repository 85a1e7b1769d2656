#include "catalog/repository_rows.h"

#include "catalog/connection.h"
#include "catalog/query.h"

bool repository_rows_read(struct txn *txn, struct repository *repository)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "repository", NULL);

    if (!rows_next(&rows))
        return !rows.failed
               && FAIL(txn->err, ERROR_INTERNAL, "catalog: the table repository is empty");
    *repository =
        (struct repository){rows_text(&rows, "id"), rows_text(&rows, "store"),
                            rows_text(&rows, "s3_folder"), rows_number(&rows, "private") != 0};
    return true;
}

bool repository_rows_set_store(struct txn *txn, const char *store)
{
    return QUERY_RUN(txn, "repository_set_store", TEXT(store));
}

bool repository_rows_set_private(struct txn *txn, bool is_private)
{
    return QUERY_RUN(txn, "repository_set_private", NUMBER(is_private));
}

bool repository_rows_mark_restored(struct txn *txn)
{
    return query_run(txn, "repository_restored", NULL);
}

bool repository_rows_faults(struct txn *txn, struct strings *faults)
{
    return query_strings(txn, "integrity_faults", NULL, faults)
           && (faults->count || query_strings(txn, "reference_faults", NULL, faults));
}

bool repository_rows_copy(struct txn *txn, const char *path)
{
    struct connection copy = {.source = &(struct source){.home.path = path}};
    sqlite3_backup *backup = sqlite3_open(path, &copy.db) == SQLITE_OK
                                 ? sqlite3_backup_init(copy.db, "main", txn->connection->db, "main")
                                 : NULL;
    int stepped = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    bool copied = (sqlite3_backup_finish(backup) == SQLITE_OK && stepped == SQLITE_DONE)
                  || connection_fail(&copy, txn->err);

    sqlite3_close(copy.db);
    return copied;
}
