#include "registry/maintenance/rescan.h"

#include "inspect/inspect.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/core/judge_context.h"
#include "registry/core/settle.h"
#include "registry/files/locate.h"

bool rescan_candidates(struct op *op, struct strings *hashes)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && build_rows_stored_hashes(&txn, hashes);
}

static bool load(struct op *op, struct txn *txn, enum txn_mode mode, const char *sha256,
                 struct build **build, struct build_origin *origin)
{
    return op_begin(op, txn, mode) && judge_context_find(txn, sha256, false, build)
           && build_rows_origin(txn, *build, origin);
}

/* No transaction stays open during this slow step. */
static bool inspect_again(struct op *op, const char *sha256, struct inspection *inspection)
{
    AUTO_TXN struct txn txn = {0};
    AUTO_FD int fd = -1;
    struct build *build;
    struct build_origin origin;
    struct location location;

    if (!load(op, &txn, TXN_READ, sha256, &build, &origin)
        || !locate(op, &txn, sha256, build->size, &location))
        return false;
    txn_end(&txn);
    if (!locate_open(&location, &fd, op->err))
        return false;
    struct inspect_input input = {.fd = fd,
                                  .size = build->size,
                                  .filename = origin.given_name,
                                  .scratch_folder = blob_scratch_folder(op->registry->blobs)};
    return inspect_in_child(op->arena, &input, inspection, op->err);
}

static void add_changed_keys(struct arena *arena, struct facts one, struct facts other,
                             struct strings *keys)
{
    EACH(fact, one)
        if (fact_is_shown(fact_kind_of(fact->key)) && !facts_say(other, fact->key, fact->value))
            strings_add(arena, keys, fact->key);
}

bool rescan_build(struct op *op, const char *sha256, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct inspection inspection;
    struct build *build;
    struct build_origin origin;
    struct strings changed = {0};

    if (!access_require(op, SCOPE_ADMIN, "a rescan") || !inspect_again(op, sha256, &inspection)
        || !load(op, &txn, TXN_WRITE, sha256, &build, &origin))
        return false;

    struct facts before = build->package.facts;
    /* A published name never changes, and labels may have come from the name of a later upload. */
    inspection.package.name = origin.read.name;
    EACH(fact, origin.read.facts)
        if (message_is(fact->source, "source.local"))
            facts_offer(op->arena, &inspection.package.facts, *fact, NULL);
    origin.read = inspection.package;
    settle_build(op->arena, &origin, build);
    add_changed_keys(op->arena, before, build->package.facts, &changed);
    add_changed_keys(op->arena, build->package.facts, before, &changed);
    if (changed.count)
        op_advise_refresh(op, "A changed fact");
    *answer = op_answer(op, json_make(op->arena, "{ss so}", "filename", build->package.name.text,
                                      "changed", json_texts(changed)));
    return build_rows_update(&txn, build, &origin) && build_rows_mark_read(&txn, build)
           && (changed.count ? audit_log_commit(op, &txn, "build.rescan", build->key,
                                                audit_log_pick(op, *answer, "filename changed"))
                             : txn_commit(&txn));
}

bool rescan_give_up(struct op *op, const char *sha256)
{
    AUTO_TXN struct txn txn = {0};
    struct build *build;

    return op_begin(op, &txn, TXN_WRITE) && judge_context_find(&txn, sha256, true, &build)
           && build_rows_mark_read(&txn, build) && txn_commit(&txn);
}
