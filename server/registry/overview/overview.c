#include "registry/overview/overview.h"

#include "registry/core/access.h"
#include "registry/describe/describe.h"

enum { MAX_ALARMS = 3, MAX_FOLDED = 30, MAX_CANDIDATES = 40 };

bool overview_begin(struct judge_context *ctx, struct op *op, struct txn *txn)
{
    return access_require(op, SCOPE_READ, "reading") && judge_context_begin(ctx, op, txn, TXN_READ);
}

static void add_counted(json_t *list, const struct judge_context *ctx, size_t index,
                        struct browse_choices covering)
{
    json_t *described = describe_advisory(ctx, &ctx->advisories.items[index]);

    json_put(described, "count", json_integer((json_int_t)covering.items[index].count));
    json_array_append(list, described);
}

json_t *overview_notices(const struct judge_context *ctx, struct browse_choices covering)
{
    json_t *alarms = json_array(), *folded = json_array();
    json_int_t count = 0, grave = 0;

    for (size_t i = 0; i < covering.count; i++) {
        bool is_alarm = offer_is_alarm(&ctx->advisories.items[i]);
        if (!covering.items[i].count)
            continue;
        if (is_alarm && json_array_size(alarms) < MAX_ALARMS) {
            add_counted(alarms, ctx, i, covering);
            continue;
        }
        grave += is_alarm;
        if (count++ < MAX_FOLDED)
            add_counted(folded, ctx, i, covering);
    }
    return json_make(ctx->op->arena, "{so s{sI sI so}}", "alarms", alarms, "folded", "count", count,
                     "grave", grave, "list", folded);
}

bool overview_advisories(struct op *op, json_t **advisories)
{
    AUTO_TXN struct txn txn = {0};
    struct browse_query query;
    struct browse_page found;
    struct judge_context ctx;

    if (!browse_parse_query(op, (struct pairs){0}, &query) || !overview_begin(&ctx, op, &txn)
        || !browse_table(&ctx, &query, &found))
        return false;
    *advisories = json_keep(op->arena, json_array());
    for (size_t i = 0; i < found.advisory.count; i++)
        add_counted(*advisories, &ctx, i, found.advisory);
    return true;
}

bool overview_project_names(struct op *op, struct strings *names)
{
    AUTO_TXN struct txn txn = {0};

    return access_require(op, SCOPE_READ, "reading") && op_begin(op, &txn, TXN_READ)
           && project_rows_names(&txn, names);
}

static bool has_all(const char *name, struct strings words)
{
    EACH_STRING(word, words)
        if (!strstr(name, word))
            return false;
    return true;
}

bool overview_projects(struct op *op, const char *search, size_t most,
                       struct overview_projects *found)
{
    AUTO_TXN struct txn txn = {0};
    struct strings words = text_split(op->arena, text_lower(op->arena, search), " -_."), names;
    struct project project;
    int64_t builds, staged;

    *found = (struct overview_projects){0};
    if (!access_require(op, SCOPE_READ, "reading") || !op_begin(op, &txn, TXN_READ)
        || !project_rows_names(&txn, &names))
        return false;
    EACH_STRING(name, names) {
        if (!has_all(name, words) || found->total++ >= most)
            continue;
        if (!project_rows_find(&txn, name, &project)
            || !project_rows_count_builds(&txn, name, &builds, &staged))
            return false;
        PUSH(op->arena, *found, {project, builds});
    }
    return true;
}

static bool is_among_the_largest(struct browse_choices choices, const struct browse_choice *choice)
{
    size_t ahead = 0;

    EACH(other, choices)
        ahead += other->count > choice->count || (other->count == choice->count && other < choice);
    return ahead < MAX_CANDIDATES;
}

/* Where projects are few, one without a fitting build is offered too: its answer says what would
 * help. */
bool overview_candidates(struct op *op, struct pairs filters, json_t **candidates)
{
    AUTO_TXN struct txn txn = {0};
    struct browse_query query;
    struct browse_page found;
    struct strings names;
    struct judge_context ctx;

    if (!browse_parse_query(op, filters, &query) || !overview_begin(&ctx, op, &txn)
        || !browse_table(&ctx, &query, &found) || !project_rows_names(&txn, &names))
        return false;
    *candidates = names.count > 1 ? json_keep(op->arena, json_array()) : NULL;
    EACH_STRING(name, names) {
        const struct browse_choice *fitting = NULL;
        EACH(choice, found.project)
            fitting = text_equal(choice->value, name) ? choice : fitting;
        if (fitting
                ? is_among_the_largest(found.project, fitting)
                : names.count <= MAX_CANDIDATES && !strings_contain(ctx.quarantine.closed, name))
            json_push(*candidates, "{ss sI}", "name", name, "count",
                      (json_int_t)(fitting ? fitting->count : 0));
    }
    return true;
}

bool overview_walk(struct op *op, struct pairs filters, size_t most, browse_visitor *visit,
                   void *context)
{
    AUTO_TXN struct txn txn = {0};
    struct browse_query query;
    struct judge_context ctx;
    size_t total;

    if (!browse_parse_query(op, filters, &query) || !overview_begin(&ctx, op, &txn)
        || !browse_walk(&ctx, &query, 0, visit, context, &total))
        return false;
    if (total > most)
        return FAIL_SAYING(op->err, ERROR_INVALID, "refusal.long-export", PRINTED("%zu", most));
    return browse_walk(&ctx, &query, most, visit, context, &total);
}
