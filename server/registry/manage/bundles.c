#include "registry/manage/bundles.h"

#include "pkg/fact_input.h"
#include "pkg/name.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/describe/describe.h"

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
        || !bundles_authorize(op, &bundle) || !bundles_read_fields(op, fields, &bundle)
        || !bundles_authorize(op, &bundle))
        return false;

    const struct bundle *holder = bundles_namesake(ctx.bundles, &bundle);
    return (!holder || bundles_fail_taken(op, holder)) && bundle_rows_save(&txn, &bundle, NULL)
           && describe_bundle_whole(&ctx, &bundle, answer)
           && audit_log_commit(op, &txn, "bundle.change", id, changes);
}

bool bundles_remove(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct bundle bundle;

    if (!judge_context_begin(&ctx, op, &txn, TXN_URGENT) || !bundles_find(&ctx, id, &bundle)
        || !bundles_authorize(op, &bundle))
        return false;
    *answer = op_answer(op, json_make(op->arena, "{sI}", "removed", (json_int_t)bundle.id));
    return bundle_rows_remove(&txn, &bundle)
           && audit_log_commit(
               op, &txn, "bundle.remove", id,
               audit_log_pick(op, describe_bundle(&ctx, &bundle), BUNDLE_LOGGED_KEYS));
}

static bool parse_dest(struct op *op, const char *text, const char **dest)
{
    enum { MAX_DEST = 200 };
    struct strings parts = text_split(op->arena, text, "/");

    *dest = text_format(op->arena, "/%s", strings_join(op->arena, parts, "/"));
    return (*text == '/' && parts.count && strlen(text) <= MAX_DEST
            && text_has_only(text, ALPHANUMERIC "/._-+@") && !strings_contain(parts, "..")
            && !strings_contain(parts, "."))
           || FAIL(op->err, ERROR_INVALID,
                   "dest is '%.200s', but must be a plain absolute folder such as /usr/local/nccl",
                   text);
}

bool bundles_read_fields(struct op *op, struct pairs fields, struct bundle *bundle)
{
    const char *dest = pairs_get(fields, "dest");
    struct strings projects = {0};

    EACH(field, fields)
        if (text_equal(field->key, "project") && field->value)
            PUSH(op->arena, projects, field->value);
    if (!projects.count && !bundle->projects)
        return FAIL(op->err, ERROR_INVALID,
                    "project is missing; name the projects whose builds may need this bundle");
    return (!projects.count
            || name_glob_parse(op->arena, strings_join(op->arena, projects, ","), &bundle->projects,
                               op->err))
           && (!dest || parse_dest(op, text_trim(op->arena, dest), &bundle->dest));
}

bool bundles_authorize(struct op *op, const struct bundle *bundle)
{
    EACH_PIECE(project, op->arena, bundle->projects, ",")
        if (!access_require_project(op, project))
            return false;
    if (!access_require_whole(op, bundle->is_narrowed))
        return false;
    return text_equal(bundle->dest, BUNDLE_USUAL_DEST)
           || access_require(op, SCOPE_ADMIN, "a dest other than " BUNDLE_USUAL_DEST);
}

static bool names_any_of(const char *glob, const char *other)
{
    AUTO_ARENA struct arena scratch = {0};

    return name_glob_matches_any(glob, text_split(&scratch, other, ","));
}

const struct bundle *bundles_namesake(struct bundles all, const struct bundle *bundle)
{
    EACH(other, all)
        if (other->id != bundle->id && text_equal(other->name, bundle->name)
            && text_equal(other->version, bundle->version)
            && (names_any_of(other->projects, bundle->projects)
                || names_any_of(bundle->projects, other->projects)))
            return other;
    return NULL;
}

bool bundles_fail_taken(struct op *op, const struct bundle *holder)
{
    return FAIL(op->err, ERROR_CONFLICT,
                "the bundle %s %s already exists for %s, with other contents or another dest; give "
                "this one a new version",
                holder->name, holder->version, holder->projects);
}
