#include "catalog/query.h"

#include "base/log.h"
#include "catalog/connection.h"

static int bind_argument(struct rows *rows, int position, const struct argument *argument)
{
    if (argument->type == ARGUMENT_NUMBER)
        return sqlite3_bind_int64(rows->statement, position, argument->number);
    if (!argument->data)
        return sqlite3_bind_null(rows->statement, position);
    if (argument->type == ARGUMENT_BYTES)
        return sqlite3_bind_blob64(rows->statement, position, argument->data,
                                   (uint64_t)argument->number, SQLITE_STATIC);
    return sqlite3_bind_text(rows->statement, position,
                             argument->type == ARGUMENT_JSON
                                 ? json_to_text(rows->arena, argument->data, JSON_COMPACT)
                                 : argument->data,
                             -1, SQLITE_STATIC);
}

struct rows rows_open(struct txn *txn, const char *name, const struct argument *arguments)
{
    struct rows rows = {.txn = txn,
                        .arena = txn->arena,
                        .statement = connection_statement(txn->connection, name, txn->err)};

    /* A scan's filter can need the same query, as when a build's verdict asks for the hosted
     * torches. */
    rows.is_copy = rows.statement && sqlite3_stmt_busy(rows.statement);
    rows.failed = !rows.statement
                  || (rows.is_copy
                      && sqlite3_prepare_v2(txn->connection->db, sqlite3_sql(rows.statement), -1,
                                            &rows.statement, NULL)
                             != SQLITE_OK
                      && !connection_fail(txn->connection, txn->err));
    for (int i = 0; !rows.failed && arguments && arguments[i].type != ARGUMENT_END; i++)
        if (bind_argument(&rows, i + 1, &arguments[i]) != SQLITE_OK)
            rows.failed = !connection_fail(txn->connection, txn->err);
    return rows;
}

bool rows_next(struct rows *rows)
{
    if (rows->failed)
        return false;

    int result = sqlite3_step(rows->statement);
    if (result != SQLITE_ROW && result != SQLITE_DONE)
        rows->failed = !connection_fail(rows->txn->connection, rows->txn->err);
    if (result == SQLITE_ROW && !rows->columns[0])
        for (int i = 0; i < sqlite3_column_count(rows->statement) && i < ROWS_MAX_COLUMNS; i++)
            rows->columns[i] = sqlite3_column_name(rows->statement, i);
    return result == SQLITE_ROW;
}

void rows_close(struct rows *rows)
{
    if (rows->is_copy) {
        sqlite3_finalize(rows->statement);
    } else if (rows->statement) {
        sqlite3_reset(rows->statement);
        sqlite3_clear_bindings(rows->statement);
    }
}

static int position_of(const struct rows *rows, const char *column)
{
    for (int i = 0; i < ROWS_MAX_COLUMNS && rows->columns[i]; i++)
        if (*rows->columns[i] == *column && strcmp(rows->columns[i], column) == 0)
            return i;
    log_fatal("there is no column %s in: %s", column, sqlite3_sql(rows->statement));
}

static const char *copy_cell(const struct rows *rows, int position)
{
    const char *text = (const char *)sqlite3_column_text(rows->statement, position);

    return text ? text_slice(rows->arena, text,
                             (size_t)sqlite3_column_bytes(rows->statement, position))
                : NULL;
}

const char *rows_text(const struct rows *rows, const char *column)
{
    return copy_cell(rows, position_of(rows, column));
}

const char *rows_bytes(const struct rows *rows, const char *column, size_t *size)
{
    int position = position_of(rows, column);
    const char *bytes = sqlite3_column_blob(rows->statement, position);

    *size = (size_t)sqlite3_column_bytes(rows->statement, position);
    return text_slice(rows->arena, bytes ? bytes : "", *size);
}

int64_t rows_number(const struct rows *rows, const char *column)
{
    return sqlite3_column_int64(rows->statement, position_of(rows, column));
}

json_t *rows_json(struct rows *rows, const char *column)
{
    const char *text =
        (const char *)sqlite3_column_text(rows->statement, position_of(rows, column));
    json_t *value = text ? json_keep(rows->arena, json_loads(text, 0, NULL)) : NULL;

    if (text && !value) {
        error_set(rows->txn->err, ERROR_INTERNAL, "catalog: the column %s holds damaged JSON",
                  column);
        rows->failed = true;
    }
    return value;
}

bool query_run(struct txn *txn, const char *name, const struct argument *arguments)
{
    AUTO_ROWS struct rows rows = rows_open(txn, name, arguments);

    rows_next(&rows);
    return !rows.failed;
}

bool query_text(struct txn *txn, const char *name, const struct argument *arguments,
                const char **text)
{
    AUTO_ROWS struct rows rows = rows_open(txn, name, arguments);

    *text = rows_next(&rows) ? copy_cell(&rows, 0) : NULL;
    return !rows.failed;
}

bool query_any(struct txn *txn, const char *name, const struct argument *arguments, bool *any)
{
    AUTO_ROWS struct rows rows = rows_open(txn, name, arguments);

    *any = rows_next(&rows);
    return !rows.failed;
}

bool query_strings(struct txn *txn, const char *name, const struct argument *arguments,
                   struct strings *column)
{
    AUTO_ROWS struct rows rows = rows_open(txn, name, arguments);

    return ROWS_COLLECT(rows, *column, copy_cell(&rows, 0));
}

int64_t query_inserted_id(const struct txn *txn)
{
    return sqlite3_last_insert_rowid(txn->connection->db);
}

int64_t query_changed_rows(const struct txn *txn)
{
    return sqlite3_changes64(txn->connection->db);
}
