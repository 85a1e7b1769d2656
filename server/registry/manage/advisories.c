#include "registry/manage/advisories.h"
#include "base/message.h"
#include "catalog/audit_log_rows.h"

#include "base/date.h"
#include "base/utf8.h"
#include "pkg/fact_input.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/core/localized_text.h"
#include "registry/describe/describe.h"

enum { MAX_TEXT = 4000, MAX_SYMPTOMS = 20, MIN_SYMPTOM = 4, MAX_SYMPTOM = 500, MAX_TARGET = 1000 };

/* Removes a key from the object and returns its value, or NULL for null. */
static json_t *take(struct arena *arena, json_t *fields, const char *key)
{
    json_t *value = json_keep(arena, json_incref(json_object_get(fields, key)));

    json_object_del(fields, key);
    return json_is_null(value) ? NULL : value;
}

static bool parse_level(struct op *op, const json_t *level, struct advisory *advisory)
{
    advisory->level = json_string_value(level);
    return (advisory->level && text_is_one_of(advisory->level, "unstable note"))
           || FAIL(op->err, ERROR_INVALID, "level must be unstable or note");
}

static bool parse_date(struct op *op, const json_t *date, struct advisory *advisory)
{
    advisory->date =
        date ? date_parse(op->arena, json_is_string(date) ? json_string_value(date) : "")
             : date_today(op->arena);
    return advisory->date || FAIL(op->err, ERROR_INVALID, "date must be a date such as 2018-08-25");
}

static bool parse_symptoms(struct op *op, const json_t *symptoms, struct advisory *advisory)
{
    advisory->symptoms = json_to_strings(op->arena, symptoms);
    bool valid = (!symptoms || json_is_array(symptoms))
                 && advisory->symptoms.count == json_array_size(symptoms)
                 && advisory->symptoms.count <= MAX_SYMPTOMS;

    EACH(symptom, advisory->symptoms) {
        *symptom = text_trim(op->arena, *symptom);
        valid &= strlen(*symptom) >= MIN_SYMPTOM && strlen(*symptom) <= MAX_SYMPTOM
                 && utf8_is_printable(*symptom);
    }
    return valid
           || FAIL(op->err, ERROR_INVALID,
                   "symptoms must be a list of up to %d error lines, each of %d to %d bytes",
                   MAX_SYMPTOMS, MIN_SYMPTOM, MAX_SYMPTOM);
}

static bool parse_target(struct op *op, const json_t *target, struct advisory *advisory)
{
    const char *path = advisory->target = json_string_value(target);
    struct strings parts = text_fields(op->arena, path ? path : "", '/');

    return !target
           || (path && strlen(path) <= MAX_TARGET && utf8_is_printable(path) && !strchr(path, '\\')
               && !strings_contain(parts, "") && !strings_contain(parts, ".")
               && !strings_contain(parts, "..") && !text_ends(parts.items[0], ".dist-info"))
           || FAIL(op->err, ERROR_INVALID,
                   "target must be a file's path inside the wheel, such as pkg/ops/_x.so");
}

/* A rule is stored in its canonical spelling, which must read back as the same rule. */
static bool parse_rule(struct op *op, json_t *fields, struct rule *rule)
{
    struct pairs conditions = {0};
    struct rule given;

    return fact_input_flatten(op->arena, fields, &conditions, op->err)
           && rule_parse(op->arena, conditions, &given, op->err)
           && rule_parse(op->arena, given.conditions, rule, op->err);
}

/* Every key that is not the advisory's own is a condition of its rule. */
static bool parse_advisory(struct op *op, json_t *given, struct advisory *advisory)
{
    struct arena *arena = op->arena;
    json_t *fields = json_keep(arena, json_copy(given));

    /* A client may send back what it was given. */
    json_object_del(fields, "id");
    json_object_del(fields, "warnings");
    json_object_del(fields, "patch");
    return parse_level(op, take(arena, fields, "level"), advisory)
           && localized_text_parse(arena, take(arena, fields, "text"), "text", MAX_TEXT,
                                   &advisory->text, op->err)
           && parse_date(op, take(arena, fields, "date"), advisory)
           && parse_symptoms(op, take(arena, fields, "symptoms"), advisory)
           && parse_target(op, take(arena, fields, "target"), advisory)
           && parse_rule(op, fields, &advisory->rule);
}

/* Checks the right to add or take away this advisory, and warns of what that does. */
static bool admit_change(struct op *op, const struct advisory *advisory)
{
    if (offer_is_alarm(advisory))
        op_advise_refresh(op, "An advisory of level unstable");
    return access_require_project(op, advisory->rule.projects)
           && access_require_whole(op, advisory->is_narrowed);
}

/* It is how an admin takes a build back, which its publisher must not undo. */
static bool check_not_admins(struct op *op, struct txn *txn, const struct advisory *advisory)
{
    bool is_admins;

    if (op->actor.scope == SCOPE_ADMIN || !offer_is_alarm(advisory))
        return true;
    return audit_log_rows_by_admin(txn, "advisory", PRINTED("%lld", (long long)advisory->id),
                                   "level", &is_admins)
           && (!is_admins
               || access_require(op, SCOPE_ADMIN, "changing an admin's unstable advisory"));
}

static bool find_advisory(const struct judge_context *ctx, const char *id, struct advisory *found)
{
    int64_t number;

    EACH(advisory, ctx->advisories) {
        if (text_to_number(id, &number) && advisory->id == number) {
            *found = *advisory;
            return true;
        }
    }
    return FAIL(ctx->op->err, ERROR_NOT_FOUND, "there is no advisory %.40s", id);
}

static bool save_advisory(struct judge_context *ctx, struct advisory *advisory,
                          struct patch_search *search, json_t **answer)
{
    if (!admit_change(ctx->op, advisory) || !patch_targets_index_advisory(ctx, advisory, search)
        || !advisory_rows_save(ctx->txn, advisory))
        return false;
    *answer = op_answer(ctx->op, describe_advisory(ctx, advisory));
    return true;
}

bool advisories_list(struct op *op, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;

    if (!judge_context_begin(&ctx, op, &txn, TXN_READ))
        return false;
    *answer = json_make(op->arena, "{s[]}", "advisories");
    EACH(advisory, ctx.advisories)
        json_array_append(json_object_get(*answer, "advisories"),
                          describe_advisory(&ctx, advisory));
    return true;
}

bool advisories_show(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct advisory advisory;

    if (!judge_context_begin(&ctx, op, &txn, TXN_READ) || !find_advisory(&ctx, id, &advisory))
        return false;
    *answer = describe_advisory(&ctx, &advisory);
    return true;
}

bool advisories_create(struct op *op, json_t *fields, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct advisory advisory = {0};

    return judge_context_begin(&ctx, op, &txn, TXN_WRITE) && parse_advisory(op, fields, &advisory)
           && save_advisory(&ctx, &advisory, &(struct patch_search){0}, answer)
           && audit_log_commit(op, &txn, "advisory.add",
                               text_format(op->arena, "%lld", (long long)advisory.id), fields);
}

/* A change replaces a condition in whatever spelling. */
static void apply_changes(struct arena *arena, json_t *fields, json_t *changes)
{
    EACH_MEMBER(key, value, changes)
        json_object_del(fields, text_lower(arena, key));
    EACH_MEMBER(key, value, json_object_get(changes, "labels"))
        json_object_del(fields, text_format(arena, LABEL_PREFIX "%s", text_lower(arena, key)));
    json_object_update(fields, changes);
}

static bool try_change(struct op *op, const char *id, json_t *changes, struct patch_search *search,
                       json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct advisory advisory;

    if (!judge_context_begin(&ctx, op, &txn, TXN_WRITE) || !find_advisory(&ctx, id, &advisory)
        || !admit_change(op, &advisory) || !check_not_admins(op, &txn, &advisory))
        return false;
    json_t *fields = describe_advisory(&ctx, &advisory);
    const char *target = advisory.target;
    apply_changes(op->arena, fields, changes);
    if (!parse_advisory(op, fields, &advisory))
        return false;
    /* A patch is made for one file. */
    if (json_is_null(json_object_get(changes, "patch")) || !text_equal(target, advisory.target))
        advisory.patch_sha256 = NULL;
    return save_advisory(&ctx, &advisory, search, answer)
           && audit_log_commit(op, &txn, "advisory.change", id, changes);
}

bool advisories_change(struct op *op, const char *id, json_t *changes, json_t **answer)
{
    struct patch_search search = {0};

    while (!try_change(op, id, changes, &search, answer))
        if (!patch_targets_read_more(op, &search))
            return false;
    return true;
}

bool advisories_remove(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct judge_context ctx;
    struct advisory advisory;

    if (!judge_context_begin(&ctx, op, &txn, TXN_URGENT) || !find_advisory(&ctx, id, &advisory)
        || !admit_change(op, &advisory) || !check_not_admins(op, &txn, &advisory))
        return false;
    *answer = op_answer(op, json_make(op->arena, "{sI}", "removed", (json_int_t)advisory.id));
    return advisory_rows_remove(&txn, advisory.id)
           && audit_log_commit(op, &txn, "advisory.remove", id, describe_advisory(&ctx, &advisory));
}

bool advisories_set_patch(struct judge_context *ctx, const char *id, const char *target,
                          struct blob patch, struct patch_search *search, json_t **answer)
{
    struct op *op = ctx->op;
    struct advisory advisory;

    if (!find_advisory(ctx, id, &advisory)
        || (target && !parse_target(op, json_keep(op->arena, json_text(target)), &advisory)))
        return false;
    if (!advisory.target)
        return FAIL(op->err, ERROR_INVALID,
                    "target is missing; give the path in the wheel that the patch replaces");
    advisory.patch_sha256 = patch.sha256;
    advisory.patch_size = patch.size;
    return save_advisory(ctx, &advisory, search, answer);
}
