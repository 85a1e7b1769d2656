#include "registry/core/audit_log.h"

#include <pwd.h>
#include <unistd.h>

#include "base/date.h"
#include "catalog/audit_log_rows.h"
#include "registry/core/access.h"

enum { MAX_DETAIL = 2000, USUAL_COUNT = 100, LARGEST_COUNT = 100000 };

static const char *account_of_process(struct arena *arena)
{
    const char *through_sudo = getenv("SUDO_USER");
    struct passwd entry, *found = NULL;
    char storage[4 * KIB];

    getpwuid_r(geteuid(), &entry, storage, sizeof storage, &found);
    const char *name =
        found ? text_copy(arena, found->pw_name) : text_format(arena, "uid %u", geteuid());
    return through_sudo ? text_format(arena, "%.64s as %s", through_sudo, name) : name;
}

/* The log is never trimmed, so it does not keep whole notes or configurations. */
static json_t *shorten(struct arena *arena, const json_t *details)
{
    json_t *kept = json_keep(arena, json_deep_copy(details));

    EACH_MEMBER(key, value, kept) {
        size_t size = json_dumpb(value, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
        if (size > MAX_DETAIL)
            json_put_text(kept, key, text_format(arena, "(%zu bytes)", size));
    }
    return kept;
}

bool audit_log_add(struct op *op, struct txn *txn, const char *action, const char *subject,
                   const json_t *details)
{
    struct audit_entry entry = {.time = date_now(op->arena),
                                .token = op->actor.token,
                                .account = op->actor.token ? NULL : account_of_process(op->arena),
                                .action = action,
                                .subject = subject,
                                .details = details ? shorten(op->arena, details) : NULL};

    return audit_log_rows_insert(txn, &entry);
}

bool audit_log_commit(struct op *op, struct txn *txn, const char *action, const char *subject,
                      const json_t *details)
{
    return audit_log_add(op, txn, action, subject, details) && txn_commit(txn);
}

const json_t *audit_log_pick(struct op *op, const json_t *object, const char *keys)
{
    json_t *picked = json_keep(op->arena, json_object());

    EACH_PIECE(key, op->arena, keys, " ")
        if (json_object_get(object, key))
            json_object_set(picked, key, json_object_get(object, key));
    return picked;
}

static bool read_number(struct op *op, struct pairs parameters, const char *key, int64_t *number)
{
    const char *text = pairs_get(parameters, key);

    return !text || (text_to_number(text, number) && *number > 0)
           || FAIL(op->err, ERROR_INVALID, "%s must be a number from 1 up", key);
}

static bool read_filter(struct op *op, struct pairs parameters, struct audit_filter *filter)
{
    const char *since = pairs_get(parameters, "since");

    *filter = (struct audit_filter){.since = since ? date_parse(op->arena, since) : NULL,
                                    .text = pairs_get(parameters, "find"),
                                    .limit = USUAL_COUNT};
    if (since && !filter->since)
        return FAIL(op->err, ERROR_INVALID, "since must be a date such as 2018-08-25");
    return read_number(op, parameters, "before", &filter->before)
           && read_number(op, parameters, "token", &filter->token)
           && read_number(op, parameters, "limit", &filter->limit)
           && (filter->limit <= LARGEST_COUNT
               || FAIL(op->err, ERROR_INVALID,
                       "limit can be at most %d; --before ID gives the entries before those",
                       LARGEST_COUNT));
}

bool audit_log_list(struct op *op, struct pairs parameters, json_t **answer)
{
    AUTO_TXN struct txn txn = {0};
    struct audit_filter filter;
    json_t *changes;

    if (!access_require(op, SCOPE_ADMIN, "reading the log") || !read_filter(op, parameters, &filter)
        || !op_begin(op, &txn, TXN_READ) || !audit_log_rows_find(&txn, &filter, &changes))
        return false;
    *answer = json_make(op->arena, "{sO}", "changes", changes);
    return true;
}
