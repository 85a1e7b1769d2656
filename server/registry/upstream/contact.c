#include "registry/upstream/contact.h"

#include <stdlib.h>
#include <time.h>

#include "base/utf8.h"
#include "registry/core/owner.h"
#include "registry/upstream/errands.h"

bool contact_open(struct op *op, struct txn *txn, const char *name, struct contact *contact)
{
    struct upstreams all;

    if (!upstream_rows_all(txn, &all))
        return false;
    const struct upstream *upstream = owner_named(all, name);
    if (op->registry->is_offline || !owner_is_active(upstream))
        return FAIL(op->err, ERROR_NOT_FOUND, "this is not stored here, and %s",
                    op->registry->is_offline ? "the server is offline"
                                             : "its upstream is no longer asked");
    const char *given = upstream->auth_env ? getenv(upstream->auth_env) : NULL,
               *secret = given ? text_trim(op->arena, given) : NULL;
    *contact = (struct contact){op, *upstream, {upstream->urls, upstream->hosts, secret}};
    return !upstream->auth_env || (secret && *secret && utf8_is_printable(secret))
           || FAIL(op->err, ERROR_UNAVAILABLE,
                   "the upstream %s needs its secret in the variable %s", name, upstream->auth_env);
}

bool contact_open_for(struct op *op, int64_t id, struct upstream_file *file,
                      struct contact *contact)
{
    AUTO_TXN struct txn txn = {0};

    return op_begin(op, &txn, TXN_READ) && upstream_file_rows_get(&txn, id, file)
           && contact_open(op, &txn, file->upstream, contact);
}

bool contact_blame(struct contact *contact)
{
    struct error *err = contact->op->err;

    return err->kind == ERROR_UNAVAILABLE
           && FAIL(err, err->kind, "the upstream %s failed: %s", contact->upstream.name,
                   err->message);
}

bool contact_fetch(struct contact *contact, struct fetch fetch, struct fetched *fetched)
{
    struct op *op = contact->op;

    fetch.trust = &contact->trust;
    return fetch_run(errands_fetcher(op->registry->errands), op->arena, &fetch, fetched, op->err)
           || contact_blame(contact);
}

/* GitHub's API gives an asset's bytes only to whoever asks for this type. */
bool contact_fetch_file(struct contact *contact, const char *url, struct fetch fetch,
                        struct fetched *fetched)
{
    fetch.url = url;
    fetch.accept = text_equal(contact->upstream.kind, "github") ? "application/octet-stream" : NULL;
    return contact_fetch(contact, fetch, fetched);
}

int64_t contact_pause(const struct fetched *fetched)
{
    enum { LONGEST = 3600 };
    const char *after = pairs_get(fetched->headers, "retry-after"),
               *reset = pairs_get(fetched->headers, "x-ratelimit-reset");
    int64_t seconds = 0;

    if (fetched->status != 403 && fetched->status != 429)
        return 0;
    if (!(after && text_to_number(after, &seconds)) && reset
        && text_equal(pairs_get(fetched->headers, "x-ratelimit-remaining"), "0")
        && text_to_number(reset, &seconds))
        seconds = seconds > time(NULL) ? seconds - time(NULL) : 1;
    return seconds < LONGEST ? seconds : LONGEST;
}

bool contact_fail(struct contact *contact, const struct fetched *fetched)
{
    struct error *err = contact->op->err;
    bool is_refused =
        (fetched->status == 401 || fetched->status == 403) && !fetched->was_redirected;

    if (contact_pause(fetched))
        error_set(err, ERROR_UNAVAILABLE, "its rate limit holds for %lld more seconds%s",
                  (long long)contact_pause(fetched),
                  contact->trust.secret ? "" : "; a token, through --auth-env, may raise it");
    else
        error_set(err, ERROR_UNAVAILABLE, "it answered %ld%s", fetched->status,
                  !is_refused             ? ""
                  : contact->trust.secret ? "; check its secret"
                                          : "; it may need a secret, through --auth-env");
    return contact_blame(contact);
}
