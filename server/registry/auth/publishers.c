#include "registry/auth/publishers.h"

#include "base/message.h"
#include "base/utf8.h"
#include "catalog/token_rows.h"
#include "pkg/name.h"
#include "registry/auth/identity.h"
#include "registry/core/access.h"
#include "registry/core/audit_log.h"

enum { MAX_PUBLISHERS = 2000, MAX_FIELD = 255 };

static json_t *describe(struct arena *arena, const struct publisher *publisher)
{
    return json_make(arena, "{sI ss ss ss ss ss ss? ss}", "id", (json_int_t)publisher->id,
                     "project", publisher->projects, "kind", publisher->kind, "repository",
                     publisher->repository, "owner_id", publisher->owner_id, "workflow",
                     publisher->workflow, "environment", publisher->environment, "issuer",
                     publisher->issuer);
}

static bool is_line(const char *value)
{
    return value && *value && strlen(value) <= MAX_FIELD && utf8_is_printable(value);
}

static bool check_fields(const struct publisher *publisher, struct error *err)
{
    const char *repository = publisher->repository, *workflow = publisher->workflow;

    if (!is_line(repository) || !text_has_only(repository, ALPHANUMERIC "._-/")
        || !strchr(repository, '/') || *repository == '/' || text_ends(repository, "/"))
        return FAIL(err, ERROR_INVALID, "repository must be OWNER/NAME, as in its address");
    if (!is_line(publisher->owner_id) || !text_has_only(publisher->owner_id, DIGITS))
        return FAIL(err, ERROR_INVALID,
                    "owner_id must be the number of the repository's owner or, on GitLab, of its "
                    "namespace");
    if (!is_line(workflow) || !(text_ends(workflow, ".yml") || text_ends(workflow, ".yaml")))
        return FAIL(err, ERROR_INVALID,
                    "workflow must be the name of its file, such as release.yml");
    return !publisher->environment || is_line(publisher->environment)
           || FAIL(err, ERROR_INVALID, "environment must be a name, or be left out");
}

static bool read_issuer(struct op *op, const char *text, const char **issuer)
{
    struct url url;

    if (!url_parse(op->arena, text, &url, op->err))
        return FAIL(op->err, ERROR_INVALID, "issuer: %s", op->err->message);
    *issuer = url.text;
    return url.secure || url_is_loopback(&url)
           || FAIL(op->err, ERROR_INVALID,
                   "issuer must be an https URL, since its keys come from there");
}

static bool read_fields(struct op *op, json_t *fields, struct publisher *publisher)
{
    const char *kind = json_text_at(fields, "kind"), *issuer = json_text_at(fields, "issuer"),
               *workflow = json_text_at(fields, "workflow"),
               *projects = json_text_at(fields, "project");
    const struct ci_system *system = identity_system(kind ? text_lower(op->arena, kind) : "github");

    if (!system)
        return FAIL(op->err, ERROR_INVALID, "kind must be github or gitlab");
    workflow = workflow ? workflow : system->workflow;
    /* GitHub's all lie in one folder. */
    if (workflow && !system->workflow)
        workflow = text_base_name(workflow);
    *publisher = (struct publisher){.kind = system->kind,
                                    .repository = json_text_at(fields, "repository"),
                                    .owner_id = json_text_at(fields, "owner_id"),
                                    .workflow = workflow,
                                    .environment = json_text_at(fields, "environment")};
    return name_glob_parse(op->arena, projects ? projects : "", &publisher->projects, op->err)
           && check_fields(publisher, op->err)
           && read_issuer(op, issuer ? issuer : system->issuer, &publisher->issuer);
}

bool publishers_add(struct op *op, json_t *fields, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct publisher publisher;
    struct publishers all;

    if (!access_require(op, SCOPE_ADMIN, "adding a publisher")
        || !json_check_texts(fields, PUBLISHER_FIELDS, op->err)
        || !read_fields(op, fields, &publisher) || !op_begin(op, &txn, TXN_WRITE)
        || !publisher_rows_all(&txn, &all))
        return false;
    if (all.count >= MAX_PUBLISHERS)
        return FAIL(op->err, ERROR_CONFLICT, "there are %d publishers already; remove one",
                    MAX_PUBLISHERS);
    if (!publisher_rows_insert(&txn, &publisher))
        return false;
    *answer = describe(op->arena, &publisher);
    return audit_log_commit(op, &txn, "publisher.add", PRINTED("%lld", (long long)publisher.id),
                            audit_log_pick(op, *answer, PUBLISHER_FIELDS));
}

bool publishers_list(struct op *op, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct publishers all;

    if (!access_require(op, SCOPE_ADMIN, "listing publishers") || !op_begin(op, &txn, TXN_READ)
        || !publisher_rows_all(&txn, &all))
        return false;
    *answer = json_make(op->arena, "{s[]}", "publishers");
    EACH(publisher, all)
        json_array_append(json_object_get(*answer, "publishers"), describe(op->arena, publisher));
    return true;
}

bool publishers_remove(struct op *op, const char *id, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct publishers all;
    int64_t number;

    if (!access_require(op, SCOPE_ADMIN, "removing a publisher") || !op_begin(op, &txn, TXN_URGENT)
        || !publisher_rows_all(&txn, &all))
        return false;
    EACH(publisher, all) {
        if (!text_to_number(id, &number) || publisher->id != number)
            continue;
        *answer = describe(op->arena, publisher);
        return publisher_rows_remove(&txn, number)
               && token_rows_revoke_minted(&txn, publisher->issuer, publisher->repository)
               && audit_log_commit(op, &txn, "publisher.remove", id,
                                   audit_log_pick(op, *answer, PUBLISHER_FIELDS));
    }
    return FAIL(op->err, ERROR_NOT_FOUND,
                "there is no publisher %.40s; 'wheelyard publisher list' shows them", id);
}
