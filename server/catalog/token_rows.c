#include "catalog/token_rows.h"

#include "base/date.h"
#include "catalog/query.h"

static bool read_tokens(struct txn *txn, const char *query, const struct argument *arguments,
                        struct tokens *tokens)
{
    AUTO_ROWS struct rows rows = rows_open(txn, query, arguments);

    return ROWS_COLLECT(rows, *tokens,
                        {rows_number(&rows, "id"), rows_text(&rows, "scope"),
                         rows_text(&rows, "projects"), rows_text(&rows, "created"),
                         rows_text(&rows, "expires"), rows_text(&rows, "revoked"),
                         rows_text(&rows, "name"), rows_json(&rows, "publisher")});
}

bool token_rows_all(struct txn *txn, struct tokens *tokens)
{
    return read_tokens(txn, "tokens", NULL, tokens);
}

bool token_rows_find(struct txn *txn, const char *sha256, struct token **token)
{
    struct tokens found;
    bool read = read_tokens(txn, "token_by_hash",
                            ARGUMENTS(TEXT(sha256), TEXT(date_now(txn->arena))), &found);

    *token = found.items;
    return read;
}

bool token_rows_expiry(struct txn *txn, const char *sha256, const char **expired)
{
    return query_text(txn, "token_expiry", ARGUMENTS(TEXT(sha256), TEXT(date_now(txn->arena))),
                      expired);
}

bool token_rows_insert(struct txn *txn, const char *sha256, struct token *token)
{
    bool ran = QUERY_RUN(txn, "token_insert", TEXT(sha256), TEXT(token->scope),
                         TEXT(token->projects), TEXT(token->created), TEXT(token->expires),
                         TEXT(token->name), JSON(token->publisher));

    token->id = query_inserted_id(txn);
    return ran;
}

bool token_rows_revoke(struct txn *txn, int64_t id, const char *when, bool *found)
{
    bool ran = QUERY_RUN(txn, "token_revoke", NUMBER(id), TEXT(when));

    *found = query_changed_rows(txn) > 0;
    return ran;
}

bool token_rows_revoke_minted(struct txn *txn, const char *issuer, const char *repository)
{
    return QUERY_RUN(txn, "tokens_revoke_minted", TEXT(issuer), TEXT(repository),
                     TEXT(date_now(txn->arena)));
}
