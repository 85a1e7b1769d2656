/* Finished pages, shared by all threads and bounded in bytes. A change to the catalog drops them
 * all, so no rule has to know which pages a change touches. */
#pragma once

#include "routes/call.h"

struct page_cache;

/* What a page depends on. */
struct page_key {
    const char *request;
    uint64_t generation;
};

struct page_cache_figures {
    uint64_t hits, misses, bytes;
};

/* The arena owns the cache. With a capacity of 0 it keeps nothing. */
struct page_cache *page_cache_new(struct arena *arena, uint64_t capacity);

struct page_key page_key_of(const struct call *call, uint64_t generation);

/* If the page is there, gives the call its route and response. */
bool page_cache_get(struct page_cache *cache, struct page_key key, struct call *call);

/* A request's turn at making a page. Zeros are a turn not taken. */
struct page_turn {
    struct page_cache *cache;
    struct page_key key;
    uint64_t number;
    struct page_turn *prev, *next;
};

/* Takes the turn, or else waits until the request that has it is done. After a change, one client
 * then makes the page that a fleet of them asks for. */
void page_turn_await(struct page_turn *turn, struct page_cache *cache, struct page_key key);
void page_turn_end(struct page_turn *turn);

/* Keeps a copy of a text response, for as long as its op says that it is fresh. */
void page_cache_put(struct page_cache *cache, struct page_key key, const struct call *call);

struct page_cache_figures page_cache_figures(struct page_cache *cache);
