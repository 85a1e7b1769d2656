#include "catalog/publisher_rows.h"

#include "catalog/query.h"

bool publisher_rows_all(struct txn *txn, struct publishers *publishers)
{
    AUTO_ROWS struct rows rows = rows_open(txn, "publishers", NULL);

    return ROWS_COLLECT(rows, *publishers,
                        {rows_number(&rows, "id"), rows_text(&rows, "kind"),
                         rows_text(&rows, "issuer"), rows_text(&rows, "repository"),
                         rows_text(&rows, "owner_id"), rows_text(&rows, "workflow"),
                         rows_text(&rows, "environment"), rows_text(&rows, "projects")});
}

bool publisher_rows_insert(struct txn *txn, struct publisher *publisher)
{
    bool ran =
        QUERY_RUN(txn, "publisher_insert", TEXT(publisher->kind), TEXT(publisher->issuer),
                  TEXT(publisher->repository), TEXT(publisher->owner_id), TEXT(publisher->workflow),
                  TEXT(publisher->environment), TEXT(publisher->projects));

    publisher->id = query_inserted_id(txn);
    return ran;
}

bool publisher_rows_remove(struct txn *txn, int64_t id)
{
    return QUERY_RUN(txn, "publisher_remove", NUMBER(id));
}

bool publisher_rows_spend(struct txn *txn, const char *issuer, const char *id, int64_t until,
                          bool *is_fresh)
{
    bool ran = QUERY_RUN(txn, "identity_spend", TEXT(issuer), TEXT(id), NUMBER(until));

    *is_fresh = query_changed_rows(txn) > 0;
    return ran && query_run(txn, "identities_expire", NULL);
}
