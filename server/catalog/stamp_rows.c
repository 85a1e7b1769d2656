#include "catalog/stamp_rows.h"

#include "catalog/query.h"

bool stamp_rows_of_project(struct txn *txn, const char *project, int64_t *value)
{
    AUTO_ROWS struct rows rows = ROWS_OPEN(txn, "project_stamp", TEXT(project));

    struct visibility visibility = txn_visibility(txn);
    *value =
        rows_next(&rows) ? visibility_stamp(&visibility, project, rows_number(&rows, "stamp")) : 0;
    return !rows.failed;
}

bool stamp_rows_overall(struct txn *txn, int64_t *value)
{
    return stamp_rows_of_project(txn, "", value);
}

bool stamp_rows_of_projects(struct txn *txn, struct stamps *stamps)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "project_stamps", NULL);

    struct visibility visibility = txn_visibility(txn);
    *stamps = (struct stamps){0};
    while (rows_next(&rows)) {
        const char *project = rows_text(&rows, "project");
        PUSH(txn->arena, *stamps,
             {project, visibility_stamp(&visibility, project, rows_number(&rows, "stamp"))});
    }
    return !rows.failed;
}

bool stamp_rows_renew(struct txn *txn, const char *project)
{
    return QUERY_RUN(txn, "stamps_renew", TEXT(project));
}

bool stamp_rows_with_upstreams(struct txn *txn, const char *project, const char *other,
                               const char **text)
{
    return query_text(txn, "stamps_with_upstreams", ARGUMENTS(TEXT(project), TEXT(other)), text);
}
