#include "routes/page_cache.h"

#include <pthread.h>
#include <time.h>
#include <uthash.h>
#include <utlist.h>

#include "compat/reference.h"
#include "http/gzip.h"
#include "http/prepared.h"

/* About what a page's bookkeeping takes, so that tiny pages are bounded too. */
enum { PAGE_OVERHEAD = 1024 };

/* Slow readers of large pages must not keep these out. */
enum { SMALL_PAGE = 16 * KIB };

struct page {
    struct arena arena; /* owns the page itself too */
    struct page_cache *cache;
    const char *key;
    const struct route *route;
    const struct prepared *response;
    uint64_t cost;
    int64_t fresh_until; /* or 0 */
    bool was_used;
    _Atomic int holders; /* the cache, and each request that is sending it */
    UT_hash_handle hh;
};

struct page_cache {
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    struct page_turn *turns;
    struct page *pages; /* oldest first */
    uint64_t capacity, generation, turns_taken;
    struct page_cache_figures figures;
    _Atomic uint64_t held; /* by all pages, with those that were dropped but are still being sent */
};

static void let_go(void *object)
{
    struct page *page = object;

    if (--page->holders == 0) {
        struct arena own = page->arena;
        page->cache->held -= page->cost;
        arena_release(&own);
    }
}

/* NOLINTBEGIN(readability-function-size,clang-analyzer-*): uthash's macros. */
static struct page *find(const struct page_cache *cache, const char *key)
{
    struct page *page;

    HASH_FIND_STR(cache->pages, key, page);
    return page;
}

static void append(struct page_cache *cache, struct page *page)
{
    HASH_ADD_KEYPTR(hh, cache->pages, page->key, strlen(page->key), page);
    cache->figures.bytes += page->cost;
}

static struct page *take(struct page_cache *cache, struct page *page)
{

    HASH_DEL(cache->pages, page);
    cache->figures.bytes -= page->cost;
    return page;
}
/* NOLINTEND(readability-function-size,clang-analyzer-*) */

static void drop_all(void *object)
{
    struct page_cache *cache = object;

    while (cache->pages)
        let_go(take(cache, cache->pages));
}

/* A page that was used since its last turn gets another, so a crawler evicts only its own. */
static void make_room(struct page_cache *cache, uint64_t cost)
{
    while (cache->pages && cache->figures.bytes + cost > cache->capacity) {
        struct page *page = take(cache, cache->pages);
        if (page->was_used) {
            page->was_used = false;
            append(cache, page);
        } else {
            let_go(page);
        }
    }
}

struct page_cache *page_cache_new(struct arena *arena, uint64_t capacity)
{
    struct page_cache *cache = ARENA_NEW(arena, struct page_cache);

    *cache = (struct page_cache){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .turn_ended = PTHREAD_COND_INITIALIZER,
                                 .capacity = capacity};
    arena_defer(arena, drop_all, cache);
    return cache;
}

static void add_line(struct buffer *key, char kind, const char *text)
{
    buffer_add_char(key, kind);
    buffer_add(key, text ? text : "");
    buffer_add_char(key, '\n');
}

/* No part can hold a line break, so different requests never share a key. */
struct page_key page_key_of(const struct call *call, uint64_t generation)
{
    struct request *request = call->request;
    static const char *const headers[] = {"Host", "Accept", "Accept-Language"};
    struct buffer key = {.arena = &request->arena};

    EACH_STRING(segment, request->path)
        add_line(&key, '/', segment);
    EACH(parameter, request->query) {
        add_line(&key, '&', parameter->key);
        add_line(&key, '=', parameter->value);
    }
    EACH_OF(header, headers)
        add_line(&key, ':', request_header(request, *header));
    buffer_add(&key, gzip_is_wanted(request) ? "gzip" : "");
    /* What a token is shown depends on its scope and its glob alone. */
    if (call->op.actor.token)
        add_line(&key, (char)('0' + call->op.actor.scope), call->op.actor.projects);
    /* Both only rise, so their sum does when either does. */
    return (struct page_key){buffer_text(&key), generation + reference_generation()};
}

bool page_cache_get(struct page_cache *cache, struct page_key key, struct call *call)
{
    struct request *request = call->request;

    pthread_mutex_lock(&cache->lock);
    if (key.generation > cache->generation) {
        drop_all(cache);
        cache->generation = key.generation;
    }
    struct page *page = find(cache, key.request);
    if (page && page->fresh_until && page->fresh_until <= time(NULL)) {
        let_go(take(cache, page));
        page = NULL;
    }
    if (page) {
        page->holders++;
        page->was_used = true;
        cache->figures.hits++;
    }
    pthread_mutex_unlock(&cache->lock);
    if (!page)
        return false;

    arena_defer(&request->arena, let_go, page);
    call->route = page->route;
    prepared_lend(page->response, request);
    return true;
}

static const struct page_turn *turn_at(const struct page_cache *cache, struct page_key key)
{
    const struct page_turn *turn = cache->turns;

    while (
        turn
        && !(turn->key.generation == key.generation && text_equal(turn->key.request, key.request)))
        turn = turn->next;
    return turn;
}

void page_turn_await(struct page_turn *turn, struct page_cache *cache, struct page_key key)
{
    if (!cache->capacity)
        return;
    pthread_mutex_lock(&cache->lock);
    const struct page_turn *other = turn_at(cache, key);
    uint64_t awaited = other ? other->number : 0;
    if (!other) {
        *turn = (struct page_turn){.cache = cache, .key = key, .number = ++cache->turns_taken};
        DL_APPEND(cache->turns, turn);
    }
    /* Only for that one: the answer may be of a kind that is never kept. */
    for (; other && other->number == awaited; other = turn_at(cache, key))
        pthread_cond_wait(&cache->turn_ended, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
}

void page_turn_end(struct page_turn *turn)
{
    struct page_cache *cache = turn->cache;

    if (!cache)
        return;
    pthread_mutex_lock(&cache->lock);
    DL_DELETE(cache->turns, turn);
    pthread_cond_broadcast(&cache->turn_ended);
    pthread_mutex_unlock(&cache->lock);
    turn->cache = NULL;
}

static struct page *copy_page(struct page_cache *cache, const char *key, const struct call *call,
                              uint64_t cost)
{
    struct arena arena = {0};
    struct page *page = ARENA_NEW(&arena, struct page);

    cache->held += cost;
    *page = (struct page){.cache = cache,
                          .key = text_copy(&arena, key),
                          .route = call->route,
                          .cost = cost,
                          .fresh_until = call->op.fresh_until,
                          .holders = 1};
    page->response = prepared_new(&arena, call->request);
    page->arena = arena;
    if (page->response)
        return page;
    let_go(page);
    return NULL;
}

void page_cache_put(struct page_cache *cache, struct page_key key, const struct call *call)
{
    uint64_t cost =
        prepared_memory(call->request->response.size) + strlen(key.request) + PAGE_OVERHEAD;
    bool has_room = cost <= cache->capacity / 2
                    && (cost <= SMALL_PAGE || cache->held + cost <= 2 * cache->capacity);
    bool is_fresh = !call->op.fresh_until || call->op.fresh_until > time(NULL);
    struct page *page = has_room && is_fresh ? copy_page(cache, key.request, call, cost) : NULL;

    pthread_mutex_lock(&cache->lock);
    cache->figures.misses++;
    /* A page made before the latest change may be stale already. */
    bool is_wanted = page && key.generation == cache->generation && !find(cache, key.request);
    if (is_wanted) {
        make_room(cache, cost);
        append(cache, page);
    }
    pthread_mutex_unlock(&cache->lock);
    if (page && !is_wanted)
        let_go(page);
}

struct page_cache_figures page_cache_figures(struct page_cache *cache)
{
    pthread_mutex_lock(&cache->lock);
    struct page_cache_figures figures = cache->figures;
    pthread_mutex_unlock(&cache->lock);
    return figures;
}
