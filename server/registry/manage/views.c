#include "registry/manage/views.h"

#include "catalog/reference_rows.h"
#include "compat/selectors.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"

#define TABLE "views"

enum { MAX_VIEWS = 500, MAX_NAME_SIZE = 64, MAX_SELECTORS_SIZE = 1000 };

static json_t *describe(const struct op *op, const json_t *row)
{
    const char *name = json_text_at(row, "view");

    return json_make(op->arena, "{ss ss so}", "name", name, "selectors",
                     json_text_at(row, "selectors"), "index_url",
                     json_sprintf("%s/view=%s/simple/", op->base.text ? op->base.text : "", name));
}

static bool read_all(struct op *op, struct txn *txn, enum txn_mode mode, json_t **rows)
{
    if (!access_require(op, mode == TXN_READ ? SCOPE_READ : SCOPE_ADMIN,
                        mode == TXN_READ ? "reading" : "changing a view")
        || !op_begin(op, txn, mode) || !reference_rows_all(txn, rows))
        return false;
    *rows = json_object_get(*rows, TABLE);
    return true;
}

static json_t *row_named(const json_t *rows, const char *name)
{
    EACH_JSON(row, rows)
        if (json_says(row, "view", name))
            return row;
    return NULL;
}

static bool find(struct op *op, struct txn *txn, enum txn_mode mode, const char *name,
                 json_t **answer)
{
    json_t *rows;

    if (!read_all(op, txn, mode, &rows))
        return false;

    const json_t *row = row_named(rows, text_lower(op->arena, name));
    *answer = row ? describe(op, row) : NULL;
    return row || FAIL_SAYING(op->err, ERROR_NOT_FOUND, "refusal.view", PRINTED("%.80s", name));
}

bool views_list(struct op *op, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    json_t *rows;

    if (!read_all(op, &txn, TXN_READ, &rows))
        return false;
    *answer = json_make(op->arena, "{s[]}", "views");
    EACH_JSON(row, rows)
        json_array_append(json_object_get(*answer, "views"), describe(op, row));
    return true;
}

bool views_show(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};

    return find(op, &txn, TXN_READ, name, answer);
}

/* A view that is named among them is stored as its selectors. */
static bool spell_selectors(struct op *op, const char *text, const char **spelled)
{
    struct selectors selectors = {0};
    struct strings words = {0};

    if (text && strlen(text) <= MAX_SELECTORS_SIZE
        && !selectors_add_path(op->arena, &selectors, text_split(op->arena, text, "/"), op->err))
        return false;
    EACH(selector, selectors.given)
        PUSH_FORMAT(op->arena, words, "%s=%s", selector->key, selector->value);
    *spelled = strings_join(op->arena, words, "/");
    return words.count
           || FAIL(op->err, ERROR_INVALID,
                   "give selectors of at most %d bytes, as in cc=8.0,9.0/torch=2.6.0+cu124",
                   MAX_SELECTORS_SIZE);
}

bool views_set(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const char *selectors;
    json_t *rows;

    name = text_lower(op->arena, name);
    if (!read_all(op, &txn, TXN_WRITE, &rows) || !json_check_keys(fields, "selectors", op->err)
        || !spell_selectors(op, json_text_at(fields, "selectors"), &selectors))
        return false;
    if (!text_has_only(name, LOWER_CASE DIGITS "._-") || !strchr(ALPHANUMERIC, *name)
        || strlen(name) > MAX_NAME_SIZE)
        return FAIL(
            op->err, ERROR_INVALID,
            "a view's name starts with a letter or digit, and has up to %d of these and . _ -",
            MAX_NAME_SIZE);
    if (json_array_size(rows) >= MAX_VIEWS && !row_named(rows, name))
        return FAIL(op->err, ERROR_CONFLICT, "there are %d views already; remove one", MAX_VIEWS);

    json_t *row = json_make(op->arena, "{ss ss}", "view", name, "selectors", selectors);
    *answer = op_answer(op, describe(op, row));
    return reference_rows_save(&txn, TABLE, name, row)
           && audit_log_commit(op, &txn, "view.set", name,
                               json_make(op->arena, "{ss}", "selectors", selectors));
}

bool views_remove(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};

    name = text_lower(op->arena, name);
    return find(op, &txn, TXN_WRITE, name, answer) && op_answer(op, *answer)
           && reference_rows_remove(&txn, TABLE, name)
           && audit_log_commit(op, &txn, "view.remove", name, NULL);
}
