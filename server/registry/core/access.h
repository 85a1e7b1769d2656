/* Tokens, and who may do what. */
#pragma once

#include "catalog/token_rows.h"
#include "registry/registry.h"

struct actor access_actor_of(const struct token *token);

/* Sets op->actor from a token, or from NULL for none, and requires that scope of it. */
MUST_CHECK bool access_authenticate(struct op *op, const char *secret, enum scope needed);

/* `action` completes "… needs a token with scope X". */
MUST_CHECK bool access_require(struct op *op, enum scope needed, const char *action);

/* Requires the right to publish for a project. A glob or list of projects needs an admin. */
MUST_CHECK bool access_require_project(struct op *op, const char *project);

/* `projects` is a glob, or NULL for all. `expires` is for date_parse_deadline, or NULL for never.
 * The secret cannot be had again. */
MUST_CHECK bool access_create_token(struct op *op, const char *scope, const char *projects,
                                    const char *expires, const char **secret);

/* Creates an admin token if there has never been any token; otherwise `*secret` is NULL. */
MUST_CHECK bool access_create_first_token(struct op *op, const char **secret);

MUST_CHECK bool access_list_tokens(struct op *op, json_t **tokens);
MUST_CHECK bool access_revoke_token(struct op *op, const char *id);
