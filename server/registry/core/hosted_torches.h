/* The hosted builds of torch, which bear on every extension. Reading them takes a pass over all of
 * that project, so the registry remembers them until it changes. */
#pragma once

#include "catalog/catalog.h"
#include "compat/torch_builds.h"

/* The arena owns it. */
struct hosted_torches *hosted_torches_new(struct arena *arena);

/* As the transaction sees them, in its arena. */
MUST_CHECK bool hosted_torches_read(struct hosted_torches *memory, struct txn *txn,
                                    struct torch_builds *torches);

/* For whoever has read them anyway, with the project's stamp. */
void hosted_torches_remember(struct hosted_torches *memory, struct txn *txn, int64_t stamp,
                             struct torch_builds torches);
