#include "registry/auth/issuer_keys.h"

#include "base/date.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/map.h"
#include "client/fetch.h"

/* In seconds. A key that was withdrawn works for FRESH or, while its issuer is down, for STALE. */
enum { FRESH = 600, STALE = 86400, PAUSE_AFTER_SUCCESS = 60, PAUSE_AFTER_FAILURE = 5 };

struct issuer {
    pthread_mutex_t lock; /* held during a fetch, so that there is one at a time */
    json_t *keys;
    int64_t fetched_at, next_fetch;
    bool is_failing;
};

struct issuer_keys {
    pthread_mutex_t lock;
    struct arena arena;
    struct map issuers;
    struct fetcher *fetcher; /* made on first use */
};

static void release_all(void *keys)
{
    arena_release(&((struct issuer_keys *)keys)->arena);
}

struct issuer_keys *issuer_keys_new(struct arena *arena)
{
    struct issuer_keys *keys = ARENA_NEW(arena, struct issuer_keys);

    *keys = (struct issuer_keys){PTHREAD_MUTEX_INITIALIZER, .issuers.arena = &keys->arena};
    arena_defer(arena, release_all, keys);
    return keys;
}

static void release_issuer(void *issuer)
{
    json_decref(((struct issuer *)issuer)->keys);
}

static struct issuer *issuer_at(struct issuer_keys *all, const char *url)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&all->lock);
    struct issuer *issuer = map_find(&all->issuers, url);
    if (!issuer) {
        issuer = map_add(&all->issuers, url, sizeof *issuer);
        *issuer = (struct issuer){.lock = PTHREAD_MUTEX_INITIALIZER};
        arena_defer(&all->arena, release_issuer, issuer);
    }
    all->fetcher = all->fetcher ? all->fetcher : fetcher_new(&all->arena);
    return issuer;
}

static bool fetch_object(struct op *op, const struct link_trust *trust, const char *url,
                         json_t **object)
{
    struct buffer body = {.arena = op->arena};
    struct fetch fetch = {url,
                          trust,
                          "application/json",
                          .is_page = true,
                          .limit = 128 * KIB,
                          .sink = buffer_as_sink(&body)};
    struct fetched fetched;

    return fetch_run(op->registry->issuer_keys->fetcher, op->arena, &fetch, &fetched, op->err)
           && (fetched.status == 200
               || FAIL(op->err, ERROR_UNAVAILABLE, "it answered %ld", fetched.status))
           && (link_is_own(trust, fetched.url) || text_starts(fetched.url, "https://")
               || FAIL(op->err, ERROR_UNAVAILABLE, "it leads to plain HTTP"))
           && json_parse_object(op->arena, buffer_text(&body), body.size, object, op->err);
}

static bool fetch_keys(struct op *op, const char *issuer, json_t **keys)
{
    struct link_trust trust = {.urls = {&issuer, 1}};
    json_t *settings, *set;

    if (!fetch_object(op, &trust,
                      text_format(op->arena, "%s/.well-known/openid-configuration", issuer),
                      &settings))
        return false;

    const char *link = json_text_at(settings, "jwks_uri"),
               *url = link ? link_resolve(op->arena, issuer, link) : NULL;
    if (!url)
        return FAIL(op->err, ERROR_UNAVAILABLE, "its configuration has no jwks_uri");
    if (!fetch_object(op, &trust, url, &set))
        return false;
    *keys = json_object_get(set, "keys");
    return json_array_size(*keys) || FAIL(op->err, ERROR_UNAVAILABLE, "it lists no keys");
}

static int64_t seconds_now(void)
{
    return date_milliseconds() / 1000;
}

/* A failure keeps the keys that it had. */
static void renew(struct op op, const char *url, struct issuer *issuer)
{
    json_t *keys = NULL;

    op.err = ERROR_IGNORED;
    issuer->is_failing = !fetch_keys(&op, url, &keys);
    issuer->next_fetch =
        seconds_now() + (issuer->is_failing ? PAUSE_AFTER_FAILURE : PAUSE_AFTER_SUCCESS);
    if (issuer->is_failing) {
        log_line("cannot get the keys of the issuer %s: %s", url, op.err->message);
        return;
    }
    json_decref(issuer->keys);
    issuer->keys = json_deep_copy(keys);
    issuer->fetched_at = seconds_now();
}

static json_t *key_within(const struct issuer *issuer, const char *key_id, int64_t age)
{
    EACH_JSON(key, issuer->keys)
        if (seconds_now() - issuer->fetched_at <= age && json_says(key, "kid", key_id))
            return key;
    return NULL;
}

bool issuer_keys_find(struct op *op, const char *url, const char *key_id, json_t **key)
{
    struct issuer *issuer = issuer_at(op->registry->issuer_keys, url);

    pthread_mutex_lock(&issuer->lock);
    if (!key_within(issuer, key_id, FRESH) && seconds_now() >= issuer->next_fetch)
        renew(*op, url, issuer);
    *key = json_keep(op->arena, json_deep_copy(key_within(issuer, key_id, STALE)));
    bool is_failing = issuer->is_failing;
    pthread_mutex_unlock(&issuer->lock);
    if (!*key && is_failing)
        return FAIL(op->err, ERROR_UNAVAILABLE,
                    "the issuer's keys cannot be fetched; the server's log has the cause");
    return *key || FAIL(op->err, ERROR_INVALID, "the issuer has no key named '%.80s'", key_id);
}
