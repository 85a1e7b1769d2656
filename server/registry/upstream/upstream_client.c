#include "registry/upstream/upstream_client.h"

#include <time.h>

#include "base/date.h"
#include "base/log.h"
#include "base/utf8.h"
#include "client/user.h"
#include "registry/core/owner.h"
#include "registry/upstream/fetch_jobs.h"

/* A file is read at each use, so that a token which expires can be renewed under a running server.
 * Only the server's environment can name it, or an admin's token would read any of its files. */
static bool read_secret(struct op *op, const struct upstream *upstream, const char **secret)
{
    const char *variable = upstream->auth_env, *given = getenv(variable),
               *path = getenv(text_format(op->arena, "%s_FILE", variable));
    struct buffer text = {.arena = op->arena};
    AUTO_FD int fd = -1;

    if (path && *path) {
        if (!file_open(path, &fd, &(uint64_t){0}, op->err)
            || !file_read_rest(fd, 64 * KIB, &text, op->err))
            return FAIL(op->err, ERROR_UNAVAILABLE,
                        "the upstream %s cannot read its secret from the file that %s_FILE names",
                        upstream->name, variable);
        given = buffer_text(&text);
    }
    *secret = text_trim(op->arena, given ? given : "");
    return (**secret && utf8_is_printable(*secret))
           || FAIL(op->err, ERROR_UNAVAILABLE,
                   "the upstream %s needs its secret in the variable %s, or in a file that %s_FILE "
                   "names",
                   upstream->name, variable, variable);
}

bool upstream_client_open(struct op *op, struct txn *txn, const char *name,
                          struct upstream_client *client)
{
    struct upstreams all;

    if (!upstream_rows_all(txn, &all))
        return false;
    const struct upstream *upstream = owner_named(all, name);
    if (op->registry->is_offline || !owner_is_active(upstream))
        return FAIL(op->err, ERROR_NOT_FOUND, "this is not stored here, and %s",
                    op->registry->is_offline ? "the server is offline"
                                             : "its upstream is no longer asked");
    /* For one user it follows any link, as their pip would. */
    struct link_trust trust = {upstream->urls, upstream->hosts, NULL, client_user() != NULL};
    *client = (struct upstream_client){op, *upstream, trust};
    return !upstream->auth_env || read_secret(op, upstream, &client->trust.secret);
}

bool upstream_client_refuse(struct upstream_client *client, const char *reason)
{
    return FAIL(client->op->err, ERROR_UNAVAILABLE, "the upstream %s failed: %s",
                client->upstream.name, reason);
}

bool upstream_client_blame(struct upstream_client *client)
{
    struct error *err = client->op->err;

    return err->kind == ERROR_UNAVAILABLE && upstream_client_refuse(client, err->message);
}

/* When an answer lets us ask again, in seconds since 1970; or 0 if it is no rate limit. GitHub's
 * secondary limit is a 403 that may have no header. */
static int64_t end_of_pause(const struct upstream_client *client, const struct fetched *fetched)
{
    enum { USUAL = 60, LONGEST = 3600 };
    const char *after = pairs_get(fetched->headers, "retry-after"),
               *reset = pairs_get(fetched->headers, "x-ratelimit-reset");
    bool is_used_up = text_equal(pairs_get(fetched->headers, "x-ratelimit-remaining"), "0"),
         is_of_api =
             owner_is_github(&client->upstream) && link_is_own(&client->trust, fetched->url);
    int64_t now = time(NULL), until;

    if (fetched->status != 429 && !(fetched->status == 403 && (after || is_used_up || is_of_api)))
        return 0;
    if (after && text_to_number(after, &until))
        until = until < LONGEST ? now + until : INT64_MAX;
    else if (after)
        until = fetch_parse_date(after);
    else if (!(is_used_up && reset && text_to_number(reset, &until)))
        until = -1;
    if (until < 0)
        return now + USUAL;
    return until < now + LONGEST ? until : now + LONGEST;
}

/* In the catalog, so that commands and a restart obey it too. */
static void record_pause(const struct upstream_client *client)
{
    AUTO_TXN struct txn txn = {0};
    struct op op = *client->op;

    op.err = ERROR_IGNORED;
    if (!op_begin(&op, &txn, TXN_WRITE)
        || !upstream_rows_pause(&txn, client->upstream.name, client->upstream.paused_until)
        || !txn_commit_heartbeat(&txn))
        log_line("cannot record an upstream's rate limit: %s", op.err->message);
}

static bool fail_paused(struct upstream_client *client)
{
    return upstream_client_refuse(
        client, PRINTED("its rate limit holds until %s%s",
                        date_at(client->op->arena, client->upstream.paused_until),
                        client->trust.secret ? "" : "; a token, through --auth-env, may raise it"));
}

bool upstream_client_fetch(struct upstream_client *client, struct fetch fetch,
                           struct fetched *fetched)
{
    struct op *op = client->op;
    struct upstream *upstream = &client->upstream;

    /* GitHub's limits are on its API, and not on downloads. */
    if (upstream->paused_until > time(NULL)
        && (!owner_is_github(upstream) || link_is_own(&client->trust, fetch.url)))
        return fail_paused(client);
    fetch.trust = &client->trust;
    if (!fetch_run(fetch_jobs_fetcher(op->registry->jobs), op->arena, &fetch, fetched, op->err))
        return upstream_client_blame(client);
    int64_t until = end_of_pause(client, fetched);
    if (!until)
        return true;
    upstream->paused_until = until;
    record_pause(client);
    return fail_paused(client);
}

bool upstream_client_fail(struct upstream_client *client, const struct fetched *fetched)
{
    struct arena *arena = client->op->arena;
    const char *advice = "";

    if (fetched->elsewhere)
        return upstream_client_refuse(
            client,
            text_format(arena, "its page redirects to %.200s, which --page-origin does not name",
                        url_origin_of(arena, fetched->elsewhere)));
    /* A dead link of a bucket is a 403 too. */
    if (!fetched->was_redirected && client->trust.secret
        && (fetched->status == 401 || fetched->status == 403))
        advice = "; check its secret";
    else if (client_user() && fetched->status == 401)
        advice = "; put a valid login in the index's URL, or in ~/.netrc";
    else if (!fetched->was_redirected && fetched->status == 401)
        advice = "; it may need a secret, through --auth-env";
    return upstream_client_refuse(client, PRINTED("it answered %ld%s", fetched->status, advice));
}
