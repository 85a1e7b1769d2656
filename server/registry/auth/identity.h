/* Whether the claims of a CI job's identity token are those of a trusted publisher. */
#pragma once

#include "base/json.h"
#include "catalog/publisher_rows.h"

/* A CI system, and the names of its claims. */
struct ci_system {
    const char *kind, *issuer;
    const char *workflow; /* the usual one; or NULL */
    const char *repository_claim, *owner_claim, *ref_claim;
    /* NULL, or the name of the claim that is wrong. */
    const char *(*check)(struct arena *arena, const struct publisher *publisher,
                         const json_t *claims);
};

/* NULL for a kind that is none. */
const struct ci_system *identity_system(const char *kind);
/* Is the job in the publisher's repository, under the same owner? */
bool identity_is_at_home(const struct publisher *publisher, const json_t *claims);
/* For one that is: NULL, or the name of a claim that is not as the publisher demands. */
const char *identity_objection(struct arena *arena, const struct publisher *publisher,
                               const json_t *claims);
/* What a build's "publisher" holds. The arena owns it. */
json_t *identity_describe(struct arena *arena, const struct publisher *publisher,
                          const json_t *claims);
