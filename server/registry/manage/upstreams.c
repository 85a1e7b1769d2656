#include "registry/manage/upstreams.h"

#include "compat/known_sources.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"
#include "registry/core/owner.h"
#include "registry/manage/upstream_fields.h"

enum { MAX_UPSTREAMS = 200, MAX_NAME_SIZE = 64 };

static bool read_all(struct op *op, struct txn *txn, enum txn_mode mode, struct upstreams *all)
{
    return access_require(op, SCOPE_ADMIN, "managing upstreams") && op_begin(op, txn, mode)
           && upstream_rows_all(txn, all);
}

static bool describe(struct op *op, struct txn *txn, const struct upstream *upstream,
                     json_t **described)
{
    *described = upstream_fields_describe(op, upstream);
    json_put_text(*described, "failure", upstream->failure);
    json_put_text(*described, "warning", upstream->warning);
    return upstream_rows_count(txn, upstream->name, *described);
}

static bool find(struct op *op, struct txn *txn, enum txn_mode mode, const char *name,
                 const struct upstream **upstream)
{
    struct upstreams all;

    if (!read_all(op, txn, mode, &all))
        return false;
    *upstream = owner_named(all, text_lower(op->arena, name));
    return (*upstream && !text_equal((*upstream)->state, "removed"))
           || FAIL(op->err, ERROR_NOT_FOUND,
                   "there is no upstream named %.80s; 'wheelyard upstream list' shows them", name);
}

bool upstreams_list(struct op *op, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;
    json_t *described;

    if (!read_all(op, &txn, TXN_READ, &all))
        return false;
    *answer = json_make(op->arena, "{s[]}", "upstreams");
    EACH(upstream, all) {
        if (!describe(op, &txn, upstream, &described))
            return false;
        /* A removed one matters for as long as it holds names. */
        if (!text_equal(upstream->state, "removed") || json_number_at(described, "projects"))
            json_array_append(json_object_get(*answer, "upstreams"), described);
    }
    return true;
}

bool upstreams_show(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const struct upstream *upstream;

    return find(op, &txn, TXN_READ, name, &upstream) && describe(op, &txn, upstream, answer);
}

static bool is_catch_all(const struct upstream *upstream)
{
    return owner_is_active(upstream) && !upstream->projects && !owner_lists_all(upstream)
           && !text_equal(upstream->name, UPSTREAM_DEFAULT);
}

static bool check_place(struct op *op, struct upstreams all, const struct upstream *upstream)
{
    EACH(other, all)
        if (is_catch_all(upstream) && is_catch_all(other)
            && !text_equal(other->name, upstream->name))
            return FAIL(
                op->err, ERROR_CONFLICT,
                "%s takes all other names already; say with --project which ones this is for",
                other->name);
    return all.count < MAX_UPSTREAMS || owner_named(all, upstream->name)
           || FAIL(op->err, ERROR_CONFLICT,
                   "there have been %d upstreams already; use a name again", MAX_UPSTREAMS);
}

static bool save(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct upstream upstream = {.name = name, .state = "active"};
    struct upstreams all;

    if (!read_all(op, &txn, TXN_WRITE, &all))
        return false;
    const struct upstream *old = owner_named(all, name);
    upstream.is_private = old && old->is_private;
    if (!upstream_fields_read(op, fields, &upstream) || !check_place(op, all, &upstream))
        return false;
    if (upstream.is_private && !upstream.auth_env)
        op_warn(op, "its projects still need a token to read; --public opens them");
    json_t *settings = upstream_fields_describe(op, &upstream);
    if (old && json_equal(settings, upstream_fields_describe(op, old)))
        return describe(op, &txn, old, answer);
    bool has_moved =
        !old || !strings_equal(old->urls, upstream.urls) || !text_equal(old->kind, upstream.kind);
    upstream.id = old && !text_equal(old->state, "removed") ? old->id : 0;
    upstream.is_new = has_moved || !upstream.id || old->is_new;
    return upstream_rows_save(&txn, &upstream) && describe(op, &txn, &upstream, answer)
           && upstream_rows_reset_pages(&txn, name, has_moved)
           && audit_log_commit(op, &txn, "upstream.set", name, settings);
}

bool upstreams_set(struct op *op, const char *name, json_t *fields, json_t **answer)
{
    name = text_lower(op->arena, name);
    if (!text_has_only(name, LOWER_CASE DIGITS "._-") || !strchr(ALPHANUMERIC, *name)
        || strlen(name) > MAX_NAME_SIZE)
        return FAIL(op->err, ERROR_INVALID,
                    "an upstream's name comes before its URL, starts with a letter or digit, and "
                    "has up to %d of these and . _ -",
                    MAX_NAME_SIZE);
    if (text_equal(name, UPSTREAM_DEFAULT))
        return FAIL(op->err, ERROR_INVALID,
                    "the name " UPSTREAM_DEFAULT " is kept for 'serve --upstream'; choose another");
    return known_sources_fill(op->arena, name, fields, op->err) && save(op, name, fields, answer);
}

bool upstreams_remove(struct op *op, const char *name, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    const struct upstream *found;

    if (!find(op, &txn, TXN_URGENT, name, &found))
        return false;
    struct upstream upstream = *found;
    upstream.state = "removed";
    upstream.failure = NULL;
    if (!upstream_rows_save(&txn, &upstream) || !upstream_rows_clear(&txn, upstream.name)
        || !describe(op, &txn, &upstream, answer))
        return false;
    if (json_number_at(*answer, "projects"))
        op_warn(op, "the names that it served pass to no other upstream; 'wheelyard project "
                    "forget' frees one");
    return op_answer(op, *answer)
           && audit_log_commit(op, &txn, "upstream.remove", upstream.name, NULL);
}

bool upstreams_set_default(struct op *op, json_t *fields)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;
    json_t *answer;

    if (fields)
        return save(op, UPSTREAM_DEFAULT, fields, &answer);
    /* Most servers never had one, and need not write. */
    if (!read_all(op, &txn, TXN_READ, &all))
        return false;
    txn_end(&txn);
    if (owner_is_active(owner_named(all, UPSTREAM_DEFAULT))
        && !read_all(op, &txn, TXN_URGENT, &all))
        return false;

    const struct upstream *found = owner_named(all, UPSTREAM_DEFAULT);
    if (!owner_is_active(found))
        return true;
    struct upstream upstream = *found;
    upstream.state = "dormant";
    return upstream_rows_save(&txn, &upstream)
           && audit_log_commit(
               op, &txn, "upstream.set", upstream.name,
               audit_log_pick(op, upstream_fields_describe(op, &upstream), "state"));
}

bool upstreams_health(struct op *op, struct upstreams_health *health)
{
    AUTO_TXN struct txn txn = {0};
    struct upstreams all;

    *health = (struct upstreams_health){0};
    if (!op_begin(op, &txn, TXN_READ) || !upstream_rows_all(&txn, &all))
        return false;
    EACH(upstream, all) {
        health->active += owner_is_active(upstream);
        health->failing += owner_is_active(upstream) && upstream->failure;
    }
    return true;
}
