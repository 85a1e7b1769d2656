#include "registry/manage/tokens.h"

#include "base/date.h"
#include "base/digest.h"
#include "base/log.h"
#include "pkg/name.h"
#include "registry/core/access.h"
#include "registry/core/history.h"

enum { SECRET_BYTES = 24 };

static bool issue_token(struct op *op, struct txn *txn, struct token token, const char **secret)
{
    token.created = date_now(op->arena);
    *secret = text_format(op->arena, TOKEN_PREFIX "%s", digest_random(op->arena, SECRET_BYTES));
    return access_require(op, SCOPE_ADMIN, "creating a token")
           && token_rows_insert(txn, access_hash(op, *secret), &token)
           && history_commit(
               op, txn, "token.create", text_format(op->arena, "%lld", (long long)token.id),
               json_keep(op->arena, json_pack("{ss ss? ss?}", "scope", token.scope, "project",
                                              token.projects, "expires", token.expires)));
}

bool tokens_create(struct op *op, const char *scope, const char *projects, const char *expires,
                   const char **secret)
{
    AUTO_TXN struct txn txn = {0};
    struct token token = {.scope = scope};

    if (access_scope_named(scope) == SCOPE_NONE)
        return FAIL(op->err, ERROR_INVALID, "the scope '%.40s' is not read, upload or admin",
                    scope);
    if (projects && access_scope_named(scope) != SCOPE_UPLOAD)
        return FAIL(op->err, ERROR_INVALID,
                    "only an upload token can be held to projects; drop --project");
    if (expires && !(token.expires = date_parse_deadline(op->arena, expires)))
        return FAIL(op->err, ERROR_INVALID,
                    "--expires is '%.40s', but must be a span such as 12h or 90d, or a day to come "
                    "such as 2040-01-31",
                    expires);
    return (!projects || name_glob_parse(op->arena, projects, &token.projects, op->err))
           && op_begin(op, &txn, TXN_WRITE) && issue_token(op, &txn, token, secret);
}

bool tokens_create_first(struct op *op, const char **secret)
{
    AUTO_TXN struct txn txn = {0};
    struct tokens tokens;

    *secret = NULL;
    return op_begin(op, &txn, TXN_WRITE) && token_rows_all(&txn, &tokens)
           && (tokens.count || issue_token(op, &txn, (struct token){.scope = "admin"}, secret));
}

bool tokens_list(struct op *op, json_t **tokens)
{
    AUTO_TXN struct txn txn = {0};
    struct tokens all;

    if (!access_require(op, SCOPE_ADMIN, "listing tokens") || !op_begin(op, &txn, TXN_READ)
        || !token_rows_all(&txn, &all))
        return false;
    *tokens = json_keep(op->arena, json_array());
    EACH(token, all)
        json_array_append_new(
            *tokens, json_pack("{sI ss ss? ss ss? ss?}", "id", (json_int_t)token->id, "scope",
                               token->scope, "project", token->projects, "created", token->created,
                               "expires", token->expires, "revoked", token->revoked));
    return true;
}

bool tokens_revoke(struct op *op, const char *id)
{
    AUTO_TXN struct txn txn = {0};
    int64_t number;
    bool found;

    if (!text_to_number(id, &number))
        return FAIL(op->err, ERROR_INVALID,
                    "give the token's number, which 'wheelyard token list' shows");
    return access_require(op, SCOPE_ADMIN, "revoking a token") && op_begin(op, &txn, TXN_URGENT)
           && token_rows_revoke(&txn, number, date_now(op->arena), &found)
           && (found
               || FAIL(op->err, ERROR_NOT_FOUND,
                       "there is no token %s; 'wheelyard token list' shows them", id))
           && history_commit(op, &txn, "token.revoke", id, NULL);
}
