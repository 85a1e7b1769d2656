#include "routes/single_flight.h"

#include <utlist.h>

#include "base/lock.h"

struct single_flight {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct flight *open;
    uint64_t taken;
};

struct single_flight *single_flight_new(struct arena *arena)
{
    return ARENA_MAKE(arena, struct single_flight, PTHREAD_MUTEX_INITIALIZER,
                      .ended = PTHREAD_COND_INITIALIZER);
}

static const struct flight *flight_at(const struct single_flight *flights, struct page_key key)
{
    const struct flight *flight = flights->open;

    while (flight
           && !(flight->key.generation == key.generation
                && text_equal(flight->key.request, key.request)))
        flight = flight->next;
    return flight;
}

void single_flight_await(struct flight *flight, struct single_flight *flights, struct page_key key)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&flights->lock);
    const struct flight *other = flight_at(flights, key);
    uint64_t awaited = other ? other->number : 0;
    if (!other) {
        *flight = (struct flight){.flights = flights, .key = key, .number = ++flights->taken};
        DL_APPEND(flights->open, flight);
    }
    /* Only for that one: the answer may be of a kind that is never kept. */
    for (; other && other->number == awaited; other = flight_at(flights, key))
        pthread_cond_wait(&flights->ended, &flights->lock);
}

void single_flight_end(struct flight *flight)
{
    struct single_flight *flights = flight->flights;

    if (!flights)
        return;
    pthread_mutex_lock(&flights->lock);
    DL_DELETE(flights->open, flight);
    pthread_cond_broadcast(&flights->ended);
    pthread_mutex_unlock(&flights->lock);
    flight->flights = NULL;
}
