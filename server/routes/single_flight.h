/* Lets one request make a page that many are asking for. */
#pragma once

#include "routes/page_cache.h"

struct single_flight *single_flight_new(struct arena *arena);

/* One request's making of a page. Zeros are a flight that has not begun. */
struct flight {
    struct single_flight *flights;
    struct page_key key;
    uint64_t number;
    struct flight *prev, *next;
};

/* Begins the flight, or else waits until the one under way has ended. After a change, one client
 * then makes the page that a fleet of them asks for. */
void single_flight_await(struct flight *flight, struct single_flight *flights, struct page_key key);
void single_flight_end(struct flight *flight);
