#include "catalog/advisory_rows.h"

#include "catalog/project_rows.h"
#include "catalog/query.h"
#include "pkg/fact_input.h"

static bool narrow(struct txn *txn, struct advisory *advisory)
{
    if (!project_rows_narrow(txn, &advisory->rule.projects, &advisory->is_narrowed))
        return false;
    EACH(condition, advisory->rule.conditions)
        if (text_equal(condition->key, "project"))
            condition->value = advisory->rule.projects;
    return true;
}

static bool read_advisories(struct txn *txn, const char *query, const struct argument *arguments,
                            struct advisories *advisories)
{
    AUTO_ROWS struct rows rows = rows_open(txn, query, arguments);

    *advisories = (struct advisories){0};
    while (rows_next(&rows)) {
        struct pairs conditions = {0};
        struct advisory advisory = {
            .id = rows_number(&rows, "id"),
            .level = rows_text(&rows, "level"),
            .date = rows_text(&rows, "date"),
            .text = rows_json(&rows, "text"),
            .symptoms = json_to_strings(txn->arena, rows_json(&rows, "symptoms")),
            .target = rows_text(&rows, "target"),
            .patch_sha256 = rows_text(&rows, "patch_sha256"),
            .patch_size = (uint64_t)rows_number(&rows, "patch_size"),
        };
        if (!fact_input_flatten(txn->arena, rows_json(&rows, "conditions"), &conditions, txn->err)
            || !rule_parse(txn->arena, conditions, &advisory.rule, txn->err))
            return FAIL(txn->err, ERROR_INTERNAL, "catalog: an advisory is damaged: %s",
                        txn->err->message);
        if (!narrow(txn, &advisory))
            return false;
        if (*advisory.rule.projects)
            PUSH(txn->arena, *advisories, advisory);
    }
    return !rows.failed;
}

bool advisory_rows_all(struct txn *txn, struct advisories *advisories)
{
    return read_advisories(txn, "advisories", NULL, advisories);
}

bool advisory_rows_about(struct txn *txn, const char *project, struct advisories *advisories)
{
    return read_advisories(txn, "advisories_about", ARGUMENTS(TEXT(project)), advisories);
}

bool advisory_rows_save(struct txn *txn, struct advisory *advisory)
{
    json_t *conditions = json_keep(txn->arena, json_object());

    EACH(condition, advisory->rule.conditions)
        json_put_text(conditions, condition->key, condition->value);
    if (!QUERY_RUN(txn, "advisory_save", NUMBER(advisory->id), TEXT(advisory->level),
                   TEXT(advisory->date), JSON(conditions), JSON(advisory->text),
                   JSON(json_keep(txn->arena, json_texts(advisory->symptoms))),
                   TEXT(advisory->target), TEXT(advisory->patch_sha256),
                   NUMBER(advisory->patch_size)))
        return false;
    if (!advisory->id)
        advisory->id = query_inserted_id(txn);
    return true;
}

bool advisory_rows_remove(struct txn *txn, int64_t id)
{
    return QUERY_RUN(txn, "advisory_remove", NUMBER(id));
}
