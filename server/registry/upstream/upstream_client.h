/* What every request to one upstream has in common. */
#pragma once

#include "catalog/upstream_file_rows.h"
#include "catalog/upstream_rows.h"
#include "client/fetch.h"
#include "registry/core/registry.h"

struct upstream_client {
    struct op *op;
    struct upstream upstream;
    struct link_trust trust;
};

/* Fails unless that upstream may be asked now. */
MUST_CHECK bool upstream_client_open(struct op *op, struct txn *txn, const char *name,
                                     struct upstream_client *client);

/* As fetch_run, with the upstream's trust, and its name in a failure. A rate limit is a failure,
 * and pauses the whole upstream. */
MUST_CHECK bool upstream_client_fetch(struct upstream_client *client, struct fetch fetch,
                                      struct fetched *fetched);
/* All return false. The first puts the upstream's name before the op's error. */
bool upstream_client_blame(struct upstream_client *client);
bool upstream_client_refuse(struct upstream_client *client, const char *reason);
bool upstream_client_fail(struct upstream_client *client, const struct fetched *fetched);
