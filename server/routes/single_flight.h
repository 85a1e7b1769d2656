/* Lets one request make a page that many are asking for. */
#pragma once

#include "routes/page_cache.h"

struct single_flight *single_flight_new(struct arena *arena);

/* A request's turn at making a page. Zeros are a turn not taken. */
struct flight {
    struct single_flight *flights;
    struct page_key key;
    uint64_t number;
    struct flight *prev, *next;
};

/* Takes the turn, or else waits until the request that has it is done. After a change, one client
 * then makes the page that a fleet of them asks for. */
void single_flight_await(struct flight *flight, struct single_flight *flights, struct page_key key);
void single_flight_end(struct flight *flight);
