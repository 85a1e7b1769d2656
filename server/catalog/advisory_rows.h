/* Advisories in the catalog. */
#pragma once

#include "base/json.h"
#include "catalog/catalog.h"
#include "compat/rule.h"

struct advisory {
    int64_t id;
    const char *level; /* "unstable" or "note" */
    const char *date;
    struct rule rule;
    json_t *text; /* by language */
    struct strings symptoms;
    const char *target;       /* the path in the wheel that a patch replaces; or NULL */
    const char *patch_sha256; /* or NULL */
    uint64_t patch_size;
    bool is_narrowed; /* it is about hidden projects too, which its rule then lacks */
};

struct advisories LIST_OF(struct advisory);

struct advisory_refs LIST_OF(const struct advisory *);

/* Newest first. */
MUST_CHECK bool advisory_rows_all(struct txn *txn, struct advisories *advisories);

/* Those that are about the project, and perhaps some others. Newest first. */
MUST_CHECK bool advisory_rows_about(struct txn *txn, const char *project,
                                    struct advisories *advisories);

/* Inserts one whose id is 0, and sets that. */
MUST_CHECK bool advisory_rows_save(struct txn *txn, struct advisory *advisory);

MUST_CHECK bool advisory_rows_remove(struct txn *txn, int64_t id);
