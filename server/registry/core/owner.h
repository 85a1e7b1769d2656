/* Each name has one source. This is the one place that says which. */
#pragma once

#include "catalog/project_rows.h"
#include "catalog/upstream_rows.h"

struct owner {
    struct project project;          /* even if the transaction does not see it */
    const struct upstream *upstream; /* perhaps no active one; NULL if it has none */
    bool has_index;                  /* one takes all other names, if only when it is asked again */
};

/* A hosted name has an upstream only if it merges or falls back, and a hidden one never. */
MUST_CHECK bool owner_find(struct txn *txn, struct upstreams all, const char *name,
                           struct owner *owner);
/* May an upstream that lists the name have it? */
bool owner_admits(const struct owner *owner, const struct upstream *upstream);
/* Would the index ask an upstream for that name? */
MUST_CHECK bool owner_is_asked(struct txn *txn, const char *name, bool *is_asked);

/* NULL if there is none. */
const struct upstream *owner_named(struct upstreams all, const char *name);
bool owner_is_active(const struct upstream *upstream);
/* Does one page list all its projects? */
bool owner_lists_all(const struct upstream *upstream);
bool owner_is_github(const struct upstream *upstream);
/* Fails if the upstream is private, and the transaction does not see what it has of the project. */
MUST_CHECK bool owner_check_visibility(const struct txn *txn, const struct upstream *upstream,
                                       const char *project);
