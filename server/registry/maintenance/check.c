#include "registry/maintenance/check.h"

#include "base/digest.h"
#include "catalog/advisory_rows.h"
#include "catalog/audit_log_rows.h"
#include "catalog/build_rows.h"
#include "catalog/fact_rows.h"
#include "catalog/repository_rows.h"
#include "registry/core/access.h"
#include "registry/core/data_folder.h"

struct checking {
    bool quick;
    struct blob_store *backup; /* or NULL */
    struct report *report;
};

bool check_catalog(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};
    struct strings faults = {0};

    if (!op_begin(op, &txn, TXN_READ))
        return false;
    if (!repository_rows_faults(&txn, &faults))
        PUSH(op->arena, faults, op->err->message);
    EACH_STRING(fault, faults)
        report->tell(text_format(op->arena, "damaged: the catalog (%s)",
                                 text_replace(op->arena, fault, "\n", " ")));
    report->damaged += faults.count;
    return true;
}

static bool check_facts(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};
    struct strings wrong;

    if (!op_begin(op, &txn, TXN_READ) || !fact_rows_wrong(&txn, &wrong))
        return false;
    EACH_STRING(sha256, wrong)
        report->tell(text_format(
            op->arena,
            "damaged: %s (its rows in build_facts; 'wheelyard rescan' writes them again)", sha256));
    report->damaged += wrong.count;
    return true;
}

static void check_author(struct op op, const struct advisory *advisory, const struct token *author,
                         struct report *report)
{
    op.actor = access_actor_of(author);
    op.err = ERROR_IGNORED;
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

/* Advisories and patches that their author's token could not have made. The first release let a
 * token write them for any project. */
static bool find_suspects(struct op *op, struct report *report)
{
    AUTO_TXN struct txn txn = {0};
    struct authorships authorships;
    struct advisories advisories;
    struct tokens tokens;

    if (!op_begin(op, &txn, TXN_READ) || !advisory_rows_all(&txn, &advisories)
        || !token_rows_all(&txn, &tokens) || !audit_log_rows_advisory_authors(&txn, &authorships))
        return false;
    EACH(authorship, authorships)
        EACH(advisory, advisories)
            if (advisory->id == authorship->advisory)
                EACH(token, tokens)
                    if (token->id == authorship->token)
                        check_author(*op, advisory, token, report);
    return true;
}

/* What is wrong with the build's row or its .metadata; or NULL. */
static const char *damage_of_row(struct op *op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};
    struct build_origin origin;
    struct build *build;
    const char *text;
    size_t size;

    if (!op_begin(op, &txn, TXN_READ) || !build_rows_find(&txn, sha256, &build)
        || (build && !build_rows_origin(&txn, build, &origin)))
        return text_copy(op->arena, op->err->message);
    if (!build || !build->metadata_sha256)
        return NULL;
    if (!build_rows_metadata(&txn, build, &text, &size))
        return "no .metadata";
    return text_equal(digest_sha256(op->arena, text, size), build->metadata_sha256)
               ? NULL
               : "wrong hash of its .metadata";
}

static bool check_file(const struct checking *checking, const struct shard *shard,
                       const struct wanted_file *file, const struct blob *found)
{
    AUTO_ARENA struct arena arena = {0};
    struct op op = shard->op;
    struct report *report = checking->report;
    struct blob blob = inventory_blob(file);
    const char *damage = blob_compare(blob, found);

    op.arena = &arena;
    if (!damage && !checking->quick && !blob_verify(shard->store, blob, &damage, op.err))
        return false;
    if (damage && checking->backup) {
        const char *of_backup;
        if (!blob_copy(checking->backup, shard->store, blob, &of_backup, op.err))
            return false;
        if (!of_backup)
            inventory_tell(&op, report, "repaired", file, damage);
        report->handled += !of_backup;
        damage = of_backup ? text_format(&arena, "%s; in the backup: %s", damage, of_backup) : NULL;
    }
    if (!damage && !file->title)
        damage = damage_of_row(&op, file->sha256);
    if (damage)
        inventory_tell(&op, report, "damaged", file, damage);
    report->damaged += damage != NULL;
    return true;
}

static bool check_shard(void *context, struct shard *shard)
{
    const struct checking *checking = context;
    struct blobs stored = {0};

    if (shard->wanted.count
        && !blob_list(shard->store, shard->op.arena, shard->name, &stored, shard->op.err))
        return false;
    checking->report->files += shard->wanted.count;
    EACH(file, shard->wanted)
        if (!check_file(checking, shard, file, blob_find(stored, file->sha256)))
            return false;
    return true;
}

bool check_repository(struct op *op, struct check_request request, struct report *report)
{
    struct checking checking = {.quick = request.quick, .report = report};
    AUTO_FD int hold = -1;

    return (!request.backup
            || data_folder_open_backup(op->arena, request.backup, &checking.backup, op->err))
           && blob_store_hold(op->registry->blobs, BLOB_HOLD_SHARED, &hold, op->err)
           && check_catalog(op, report)
           && (report->damaged || (check_facts(op, report) && find_suspects(op, report)))
           && inventory_walk(op, check_shard, &checking);
}
