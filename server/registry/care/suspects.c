#include "registry/care/suspects.h"

#include "catalog/advisory_rows.h"
#include "catalog/change_rows.h"
#include "registry/core/access.h"

static void examine(struct op op, const struct advisory *advisory, const struct token *author,
                    struct report *report)
{
    op.actor = access_actor_of(author);
    op.err = &(struct error){0};
    if (access_require_project(&op, advisory->rule.projects))
        return;
    report->suspect++;
    report->tell(
        text_format(op.arena, "suspect: advisory %lld for %s%s was written by token %lld (%s)",
                    (long long)advisory->id, advisory->rule.projects,
                    advisory->patch_sha256 ? text_format(op.arena, ", with its patch %s of %s,",
                                                         advisory->patch_sha256, advisory->target)
                                           : "",
                    (long long)author->id, op.err->message));
}

bool suspects_report(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};
    struct authorships authorships;
    struct advisories advisories;
    struct tokens tokens;

    if (!op_begin(op, &txn, TXN_READ) || !advisory_rows_all(&txn, &advisories)
        || !token_rows_all(&txn, &tokens) || !change_rows_advisory_authors(&txn, &authorships))
        return false;
    EACH(authorship, authorships)
        EACH(advisory, advisories)
            if (advisory->id == authorship->advisory)
                EACH(token, tokens)
                    if (token->id == authorship->token)
                        examine(*op, advisory, token, report);
    return true;
}
