/* The rows that an admin has added to the reference tables. */
#pragma once

#include "base/json.h"
#include "catalog/catalog.h"

/* {"TABLE": [{"COLUMN": "CELL"}]}, oldest first. The transaction's arena owns it. */
MUST_CHECK bool reference_rows_all(struct txn *txn, json_t **added);

/* It replaces the row that has this key. */
MUST_CHECK bool reference_rows_save(struct txn *txn, const char *table, const char *key,
                                    const json_t *cells);

MUST_CHECK bool reference_rows_clear(struct txn *txn, const char *table, int64_t *count);
MUST_CHECK bool reference_rows_remove(struct txn *txn, const char *table, const char *key);
