/* Creating, listing and revoking tokens. */
#pragma once

#include "registry/core/registry.h"

/* `projects` is a glob, or NULL for all. `expires` is for date_parse_deadline, or NULL for never.
 * The secret cannot be had again. */
MUST_CHECK bool tokens_create(struct op *op, const char *scope, const char *projects,
                              const char *expires, const char **secret);

/* Creates an admin token if there has never been any token; otherwise `*secret` is NULL. */
MUST_CHECK bool tokens_create_first(struct op *op, const char **secret);

MUST_CHECK bool tokens_list(struct op *op, json_t **tokens);
MUST_CHECK bool tokens_revoke(struct op *op, const char *id);
