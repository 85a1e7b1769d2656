#include "catalog/reference_rows.h"

#include "catalog/query.h"

bool reference_rows_all(struct txn *txn, json_t **added)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "reference_rows", NULL);

    *added = json_keep(txn->arena, json_object());
    while (rows_next(&rows)) {
        const char *table = rows_text(&rows, "name");
        if (!json_object_get(*added, table))
            json_put(*added, table, json_array());
        json_array_append(json_object_get(*added, table), rows_json(&rows, "cells"));
    }
    return !rows.failed;
}

bool reference_rows_save(struct txn *txn, const char *table, const char *key, const json_t *cells)
{
    return QUERY_RUN(txn, "reference_row_save", TEXT(table), TEXT(key), JSON(cells));
}

bool reference_rows_clear(struct txn *txn, const char *table, int64_t *count)
{
    bool cleared = QUERY_RUN(txn, "reference_rows_clear", TEXT(table));

    *count = query_changed_rows(txn);
    return cleared;
}

bool reference_rows_remove(struct txn *txn, const char *table, const char *key)
{
    return QUERY_RUN(txn, "reference_row_remove", TEXT(table), TEXT(key));
}
