#include "client/handle.h"

#include <unistd.h>

#include "base/lock.h"
#include "base/log.h"

struct handle_pool {
    pthread_mutex_t lock;
    size_t count, most;
    CURL *idle[];
};

static void release_pool(void *object)
{
    struct handle_pool *pool = object;

    while (pool->count)
        curl_easy_cleanup(pool->idle[--pool->count]);
}

struct handle_pool *handle_pool_new(struct arena *arena, size_t most_idle)
{
    struct handle_pool *pool = arena_alloc(arena, sizeof *pool + most_idle * sizeof(CURL *));

    pthread_mutex_init(&pool->lock, NULL);
    pool->most = most_idle;
    arena_defer(arena, release_pool, pool);
    return pool;
}

CURL *handle_borrow(struct handle_pool *pool)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&pool->lock);
    return pool->count ? pool->idle[--pool->count] : curl_easy_init();
}

void handle_give_back(struct handle_pool *pool, CURL *handle)
{
    curl_easy_reset(handle);
    pthread_mutex_lock(&pool->lock);
    bool is_kept = pool->count < pool->most;
    if (is_kept)
        pool->idle[pool->count++] = handle;
    pthread_mutex_unlock(&pool->lock);
    if (!is_kept)
        curl_easy_cleanup(handle);
}

/* A program that was built on Debian looks only where Debian keeps them. */
static const char *find_authorities(void)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *given = getenv("SSL_CERT_FILE");

    EACH_OF(path, usual)
        if (!given && access(*path, R_OK) == 0)
            return *path;
    return given;
}

void handle_aim(CURL *handle, const char *url, long connect_seconds)
{
    const char *authorities = find_authorities();

    curl_easy_setopt(handle, CURLOPT_URL, url);
    curl_easy_setopt(handle, CURLOPT_USERAGENT, "wheelyard");
    curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, connect_seconds);
    if (authorities)
        curl_easy_setopt(handle, CURLOPT_CAINFO, authorities);
}

static void release_list(void *list)
{
    curl_slist_free_all(list);
}

struct curl_slist *handle_list(struct arena *arena, struct strings lines)
{
    struct curl_slist *list = NULL;

    EACH_STRING(line, lines) {
        list = curl_slist_append(list, line);
        if (!list)
            log_fatal("out of memory");
    }
    arena_defer(arena, release_list, list);
    return list;
}
