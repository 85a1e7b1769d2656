#include "catalog/project_rows.h"

#include "catalog/query.h"

bool project_rows_find(struct txn *txn, const char *name, struct project *project)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "project_by_name", ARGUMENTS(TEXT(name)));

    *project = (struct project){0};
    if (rows_next(&rows))
        *project = (struct project){name,
                                    rows_text(&rows, "status"),
                                    rows_text(&rows, "reason"),
                                    rows_number(&rows, "fallback") != 0,
                                    rows_number(&rows, "hosted") != 0,
                                    rows_number(&rows, "merges") != 0,
                                    rows_text(&rows, "upstream")};
    return !rows.failed;
}

bool project_rows_names(struct txn *txn, struct strings *names)
{
    return query_strings(txn, "project_names", NULL, names);
}

bool project_rows_by_status(struct txn *txn, const char *status, bool has, struct strings *names)
{
    return query_strings(txn, "projects_by_status", ARGUMENTS(TEXT(status), NUMBER(has)), names);
}

bool project_rows_count_builds(struct txn *txn, const char *name, int64_t *count)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "project_build_count", ARGUMENTS(TEXT(name)));

    *count = rows_next(&rows) ? rows_number(&rows, "builds") : 0;
    return !rows.failed;
}

bool project_rows_save(struct txn *txn, const struct project *project)
{
    return query_run(txn, "project_save",
                     ARGUMENTS(TEXT(project->name), TEXT(project->status), TEXT(project->reason),
                               NUMBER(project->fallback), NUMBER(project->is_hosted),
                               NUMBER(project->merges), TEXT(project->upstream)));
}

bool project_rows_forget(struct txn *txn, const char *name)
{
    return query_run(txn, "project_forget_builds", ARGUMENTS(TEXT(name)))
           && query_run(txn, "project_drop_pages", ARGUMENTS(TEXT(name)))
           && query_run(txn, "project_forget", ARGUMENTS(TEXT(name)));
}
