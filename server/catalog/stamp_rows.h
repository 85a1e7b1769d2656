/* Stamps, which tell whether what was derived from builds is still right. Triggers change them,
 * and transactions that see other builds get other stamps. */
#pragma once

#include "catalog/catalog.h"

struct stamp {
    const char *project;
    int64_t value;
};

struct stamps LIST_OF(struct stamp);

/* It changes whenever any project's stamp does. */
MUST_CHECK bool stamp_rows_overall(struct txn *txn, int64_t *value);

/* 0 if it is not hosted. */
MUST_CHECK bool stamp_rows_of_project(struct txn *txn, const char *project, int64_t *value);

/* By name. Each changes with the project's row, its builds and the advisories about it. */
MUST_CHECK bool stamp_rows_of_projects(struct txn *txn, struct stamps *stamps);
/* For the files that upstreams list, which are too many for a trigger each. */
MUST_CHECK bool stamp_rows_renew(struct txn *txn, const char *project);

/* The stamps of two projects and all upstreams' settings, whatever is visible. NULL if the first
 * has no row. */
MUST_CHECK bool stamp_rows_with_upstreams(struct txn *txn, const char *project, const char *other,
                                          const char **text);
