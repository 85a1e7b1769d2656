/* Lets one request make a page that many are asking for. */
#pragma once

#include "routes/page_cache.h"

struct page_turns *page_turns_new(struct arena *arena);

/* A request's turn at making a page. Zeros are a turn not taken. */
struct page_turn {
    struct page_turns *turns;
    struct page_key key;
    uint64_t number;
    struct page_turn *prev, *next;
};

/* Takes the turn, or else waits until the request that has it is done. After a change, one client
 * then makes the page that a fleet of them asks for. */
void page_turn_await(struct page_turn *turn, struct page_turns *turns, struct page_key key);
void page_turn_end(struct page_turn *turn);
