/* Trusted publishers in the catalog, and the identity tokens that were spent. */
#pragma once

#include "catalog/catalog.h"

struct publisher {
    int64_t id;
    const char *kind; /* "github" or "gitlab" */
    const char *issuer, *repository, *owner_id, *workflow;
    const char *environment; /* or NULL for any */
    const char *projects;    /* a glob */
};

struct publishers LIST_OF(struct publisher);

MUST_CHECK bool publisher_rows_all(struct txn *txn, struct publishers *publishers);
/* Sets its id. */
MUST_CHECK bool publisher_rows_insert(struct txn *txn, struct publisher *publisher);
MUST_CHECK bool publisher_rows_remove(struct txn *txn, int64_t id);
/* Remembers an identity token until that time. `*is_fresh` is false if it was spent before. */
MUST_CHECK bool publisher_rows_spend(struct txn *txn, const char *issuer, const char *id,
                                     int64_t until, bool *is_fresh);
