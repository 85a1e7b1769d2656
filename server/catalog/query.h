/* Runs the named statements of db/queries/, with bound parameters. Private to catalog/. */
#pragma once

#include "base/json.h"
#include "catalog/catalog.h"

struct argument {
    enum { ARGUMENT_END, ARGUMENT_TEXT, ARGUMENT_NUMBER, ARGUMENT_BYTES, ARGUMENT_JSON } type;
    const void *data; /* NULL binds NULL */
    int64_t number;
};

/* clang-format off */
#define TEXT(text) {ARGUMENT_TEXT, (text), 0}
#define NUMBER(number) {ARGUMENT_NUMBER, NULL, (int64_t)(number)}
#define BYTES(bytes, size) {ARGUMENT_BYTES, (bytes), (int64_t)(size)}
#define JSON(value) {ARGUMENT_JSON, (value), 0}
/* clang-format on */
#define ARGUMENTS(...) ((const struct argument[]){__VA_ARGS__, {ARGUMENT_END, NULL, 0}})

enum { ROWS_MAX_COLUMNS = 28 };

struct rows {
    struct txn *txn;
    struct arena *arena; /* where cells are copied; the transaction's, unless changed */
    struct sqlite3_stmt *statement;
    const char *columns[ROWS_MAX_COLUMNS]; /* their names, once there is a row */
    bool is_copy;                          /* of a statement that was in use */
    bool failed;                           /* check this after the last row */
};

#define AUTO_ROWS ON_EXIT(rows_close)

/* `arguments` may be NULL. */
struct rows rows_open(struct txn *txn, const char *name, const struct argument *arguments);
#define ROWS_OPEN(txn, name, ...) rows_open(txn, name, ARGUMENTS(__VA_ARGS__))
bool rows_next(struct rows *rows);
void rows_close(struct rows *rows);

/* Fills a list with one item for each row, and is false on failure. */
#define ROWS_COLLECT(rows, list, ...)                                                              \
    __extension__({                                                                                \
        (list) = (__typeof__(list)){0};                                                            \
        while (rows_next(&(rows)))                                                                 \
            PUSH((rows).txn->arena, list, __VA_ARGS__);                                            \
        !(rows).failed;                                                                            \
    })

/* Cells by column name. NULL cells give NULL or 0. */
const char *rows_text(const struct rows *rows, const char *column);
const char *rows_bytes(const struct rows *rows, const char *column, size_t *size);
int64_t rows_number(const struct rows *rows, const char *column);
json_t *rows_json(struct rows *rows, const char *column);

/* For statements without a result. */
MUST_CHECK bool query_run(struct txn *txn, const char *name, const struct argument *arguments);
#define QUERY_RUN(txn, name, ...) query_run(txn, name, ARGUMENTS(__VA_ARGS__))

/* The first column of the first row; NULL if there is none. */
MUST_CHECK bool query_text(struct txn *txn, const char *name, const struct argument *arguments,
                           const char **text);

/* Has it a row? */
MUST_CHECK bool query_any(struct txn *txn, const char *name, const struct argument *arguments,
                          bool *any);

/* The first column of every row. */
MUST_CHECK bool query_strings(struct txn *txn, const char *name, const struct argument *arguments,
                              struct strings *column);

/* Of the last statement. */
int64_t query_inserted_id(const struct txn *txn);
int64_t query_changed_rows(const struct txn *txn);
