#include "registry/manage/bundles.h"

#include "pkg/fact_input.h"
#include "pkg/name.h"
#include "registry/core/audit_log.h"
#include "registry/describe/describe.h"
#include "registry/manage/bundle_rules.h"

bool bundles_list(struct op *op, struct pairs parameters, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const char *project = pairs_get(parameters, "project");
    struct selectors selectors = {0};
    struct judge_context ctx;

    if ((project && *project && !name_parse(op->arena, project, &project, op->err))
        || !selectors_add_query(op->arena, &selectors,
                                pairs_without(op->arena, parameters, "project"), op->err)
        || !judge_context_begin(&ctx, op, &txn, TXN_READ) || !judge_context_load_bundles(&ctx))
        return false;
    *answer = json_make(op->arena, "{s[]}", "bundles");
    EACH(bundle, ctx.bundles) {
        struct fit fit = fit_judge(op->arena, &selectors, &bundle->package, (struct siblings){0});
        if (fit.verdict == VERDICT_NO
            || (project && *project && !name_glob_matches(bundle->projects, project)))
            continue;
        json_t *described = describe_bundle(&ctx, bundle);
        describe_fit(op, described, fit);
        json_array_append(json_object_get(*answer, "bundles"), described);
    }
    return true;
}

bool bundles_find(struct judge_context *ctx, const char *id, struct bundle *found)
{
    int64_t number;

    if (!judge_context_load_bundles(ctx))
        return false;
    EACH(bundle, ctx->bundles) {
        if (text_to_number(id, &number) && bundle->id == number) {
            *found = *bundle;
            return true;
        }
    }
    return FAIL_SAYING(ctx->op->err, ERROR_NOT_FOUND, "refusal.no-bundle", PRINTED("%.40s", id));
}

bool bundles_show(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct bundle bundle;

    return judge_context_begin(&ctx, op, &txn, TXN_READ) && bundles_find(&ctx, id, &bundle)
           && describe_bundle_whole(&ctx, &bundle, answer);
}

bool bundles_change(struct op *op, const char *id, json_t *changes, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct pairs fields = {0};
    struct judge_context ctx;
    struct bundle bundle;

    if (!json_check_keys(changes, "project dest", op->err)
        || !fact_input_flatten(op->arena, changes, &fields, op->err)
        || !judge_context_begin(&ctx, op, &txn, TXN_WRITE) || !bundles_find(&ctx, id, &bundle)
        || !bundle_rules_authorize(op, &bundle) || !bundle_rules_read(op, fields, &bundle)
        || !bundle_rules_authorize(op, &bundle))
        return false;

    const struct bundle *holder = bundle_rules_namesake(ctx.bundles, &bundle);
    return (!holder || bundle_rules_fail_taken(op, holder)) && bundle_rows_save(&txn, &bundle, NULL)
           && describe_bundle_whole(&ctx, &bundle, answer)
           && audit_log_commit(op, &txn, "bundle.change", id, changes);
}

bool bundles_remove(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct bundle bundle;

    if (!judge_context_begin(&ctx, op, &txn, TXN_URGENT) || !bundles_find(&ctx, id, &bundle)
        || !bundle_rules_authorize(op, &bundle))
        return false;
    *answer = op_answer(op, json_make(op->arena, "{sI}", "removed", (json_int_t)bundle.id));
    return bundle_rows_remove(&txn, &bundle)
           && audit_log_commit(
               op, &txn, "bundle.remove", id,
               audit_log_pick(op, describe_bundle(&ctx, &bundle), BUNDLE_LOGGED_KEYS));
}
