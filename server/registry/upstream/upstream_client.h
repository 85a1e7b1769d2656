/* What every request to one upstream has in common. */
#pragma once

#include "catalog/upstream_file_rows.h"
#include "catalog/upstream_rows.h"
#include "client/fetch.h"
#include "registry/core/registry.h"

struct contact {
    struct op *op;
    struct upstream upstream;
    struct link_trust trust;
};

/* Fails unless that upstream may be asked now. */
MUST_CHECK bool contact_open(struct op *op, struct txn *txn, const char *name,
                             struct contact *contact);

/* As fetch_run, with the upstream's trust, and its name in a failure. A rate limit is a failure,
 * and pauses the whole upstream. */
MUST_CHECK bool contact_fetch(struct contact *contact, struct fetch fetch, struct fetched *fetched);
/* All return false. The first puts the upstream's name before the op's error. */
bool contact_blame(struct contact *contact);
bool contact_refuse(struct contact *contact, const char *reason);
bool contact_fail(struct contact *contact, const struct fetched *fetched);
