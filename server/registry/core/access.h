/* Who may do what. */
#pragma once

#include "catalog/token_rows.h"
#include "registry/core/registry.h"

struct actor access_actor_of(const struct token *token);

/* Sets op->actor from a token, or from NULL for none, and requires that scope of it. */
MUST_CHECK bool access_authenticate(struct op *op, const char *secret, enum scope needed);

/* Is it known without the catalog that this token, or NULL for none, may read? Sets op->actor. */
MUST_CHECK bool access_recall(struct op *op, const char *secret, uint64_t generation);

/* `action` completes "… needs a token with scope X". */
MUST_CHECK bool access_require(struct op *op, enum scope needed, const char *action);

/* Requires the right to publish for a project. A glob or list of projects needs an admin. */
MUST_CHECK bool access_require_project(struct op *op, const char *project);

/* The same as a question. */
bool access_publishes(const struct op *op, const char *project);
/* Fails for an advisory or bundle of which the actor sees only some projects. */
MUST_CHECK bool access_require_whole(struct op *op, bool is_narrowed);
/* SCOPE_NONE for a name that is none. */
enum scope access_scope_named(const char *name);

/* What is stored of a token. */
const char *access_hash(struct op *op, const char *secret);
