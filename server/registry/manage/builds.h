/* Listing, showing and changing builds. */
#pragma once

#include "catalog/build_rows.h"
#include "compat/selectors.h"
#include "registry/core/registry.h"

struct builds_query {
    struct selectors selectors;
    const char *project; /* or NULL */
    const char *after;   /* a page's `next`, or a build's SHA-256; or NULL */
    size_t limit;
};

struct builds_page {
    struct buffer builds; /* as JSON, with commas between */
    const char *next;     /* `after` for the next page; NULL on the last */
};

/* Reads selectors, "project", "after" and "limit". */
MUST_CHECK bool builds_parse_query(struct op *op, struct pairs parameters,
                                   struct builds_query *query);

/* All that fit, unstable ones and every twin included. A page of very large ones ends early. */
MUST_CHECK bool builds_list(struct op *op, const struct builds_query *query,
                            struct builds_page *page);

MUST_CHECK bool builds_show(struct op *op, const char *sha256, json_t **answer);

/* Takes "yanked", "facts", "notes" and "recipe". An admin's facts are overrides, and a publisher's
 * correct what was declared. */
MUST_CHECK bool builds_change(struct op *op, const char *sha256, json_t *changes, json_t **answer);

/* Its name stays reserved for its bytes, unless it is forgotten. */
MUST_CHECK bool builds_delete(struct op *op, const char *sha256, bool forget, json_t **answer);

/* A new reference to the few keys that name a build in a list of changes. */
json_t *builds_mention(const struct build *build);
