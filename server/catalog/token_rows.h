/* Access tokens, of which only the hash is stored. */
#pragma once

#include "base/json.h"
#include "catalog/catalog.h"

struct token {
    int64_t id;
    const char *scope;
    const char *projects; /* a glob; NULL for all */
    const char *created, *expires, *revoked;
    const char *name;  /* or NULL */
    json_t *publisher; /* the CI job that it was minted for; or NULL */
};

struct tokens LIST_OF(struct token);

/* Revoked ones included. */
MUST_CHECK bool token_rows_all(struct txn *txn, struct tokens *tokens);

/* `*token` is NULL unless one with that hash is valid now. */
MUST_CHECK bool token_rows_find(struct txn *txn, const char *sha256, struct token **token);
/* When the one with that hash expired; NULL if it has not, is revoked or is unknown. */
MUST_CHECK bool token_rows_expiry(struct txn *txn, const char *sha256, const char **expired);

/* Sets its id. */
MUST_CHECK bool token_rows_insert(struct txn *txn, const char *sha256, struct token *token);
MUST_CHECK bool token_rows_revoke(struct txn *txn, int64_t id, const char *when, bool *found);
/* Those that were minted for jobs of that repository. */
MUST_CHECK bool token_rows_revoke_minted(struct txn *txn, const char *issuer,
                                         const char *repository);
