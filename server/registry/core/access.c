#include "registry/core/access.h"

#include "base/digest.h"
#include "catalog/upstream_rows.h"
#include "pkg/name.h"

static const char *const scope_names[] = {"none", "read", "upload", "admin"};

enum scope access_scope_named(const char *name)
{
    EACH_OF(entry, scope_names)
        if (text_equal(*entry, name))
            return (enum scope)(entry - scope_names);
    return SCOPE_NONE;
}

/* Secrets are random, so a plain hash is enough, and looking it up leaks nothing through timing. */
const char *access_hash(struct op *op, const char *secret)
{
    return digest_sha256(op->arena, secret, strlen(secret));
}

struct actor access_actor_of(const struct token *token)
{
    return (struct actor){access_scope_named(token->scope), token->projects, token->id};
}

/* On a public server, a token adds only what private upstreams have. A wrong one adds nothing. */
static bool recognise_reader(struct op *op, const char *secret)
{
    AUTO_TXN struct txn txn = {0};
    struct token *token = NULL;
    bool matters;

    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_any_private(&txn, &matters)
        || (matters && !token_rows_find(&txn, access_hash(op, secret), &token)))
        return false;
    op->actor = token ? access_actor_of(token) : op->actor;
    return true;
}

bool access_authenticate(struct op *op, const char *secret, enum scope needed)
{
    AUTO_TXN struct txn txn = {0};
    struct token *token = NULL;

    op->actor = (struct actor){.scope = op->registry->private ? SCOPE_NONE : SCOPE_READ};
    if (op->actor.scope >= needed)
        return !secret || needed == SCOPE_NONE || recognise_reader(op, secret);
    if (!secret)
        return FAIL_SAYING(op->err, ERROR_UNAUTHENTICATED, "refusal.no-token");
    if (!op_begin(op, &txn, TXN_READ) || !token_rows_find(&txn, access_hash(op, secret), &token))
        return false;
    if (!token)
        return FAIL_SAYING(op->err, ERROR_UNAUTHENTICATED, "refusal.bad-token");
    op->actor = access_actor_of(token);
    return access_require(op, needed, "this");
}

bool access_require(struct op *op, enum scope needed, const char *action)
{
    return op->actor.scope >= needed
           || FAIL(op->err, ERROR_FORBIDDEN,
                   "%s needs a token with scope %s, and this one has scope %s", action,
                   scope_names[needed], scope_names[op->actor.scope]);
}

bool access_require_project(struct op *op, const char *project)
{
    if (strpbrk(project, "*?,"))
        return access_require(op, SCOPE_ADMIN, "naming several projects");
    if (op->actor.projects && !name_glob_matches(op->actor.projects, project))
        return FAIL(op->err, ERROR_FORBIDDEN, "this token is for %s, not for the project %s",
                    op->actor.projects, project);
    return access_require(op, SCOPE_UPLOAD, "publishing");
}
