/* Finished pages, shared by all threads and bounded in bytes. A change to the catalog drops them
 * all, except those whose route has a validator, and only while that stays the same. */
#pragma once

#include "routes/call.h"

struct page_cache;

/* What a page depends on. */
struct page_key {
    const char *request;
    uint64_t generation;
    /* A digest of all in the catalog that it is made from, read after the generation and before the
     * page. Empty if there is none, and NULL if it was not asked for. */
    const char *validator;
};

enum { CACHE_VALIDATOR_SIZE = 65 };

struct page_cache_figures {
    uint64_t hits, misses, bytes;
};

/* The arena owns the cache. With a capacity of 0 it keeps nothing. */
struct page_cache *page_cache_new(struct arena *arena, uint64_t capacity);

struct page_key page_key_of(const struct call *call, uint64_t generation);

/* If the page is there, gives the call its route and response. */
bool page_cache_get(struct page_cache *cache, struct page_key key, struct call *call);

/* Keeps a copy of a text response, for as long as its op says that it is fresh. */
void page_cache_put(struct page_cache *cache, struct page_key key, const struct call *call);

struct page_cache_figures page_cache_figures(struct page_cache *cache);
