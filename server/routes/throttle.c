#include "routes/throttle.h"

#include <pthread.h>
#include <unistd.h>

#include "base/date.h"
#include "http/origin.h"

enum { FREE_FAILURES = 10, FORGIVEN_AFTER_MILLISECONDS = 6000, DELAY_SECONDS = 1 };

struct throttle {
    pthread_mutex_t lock;
    int64_t forgiven_at[ORIGINS];
};

struct throttle *throttle_new(struct arena *arena)
{
    struct throttle *throttle = ARENA_NEW(arena, struct throttle);

    pthread_mutex_init(&throttle->lock, NULL);
    return throttle;
}

void throttle_failure(struct throttle *throttle, const char *address)
{
    int64_t now = date_milliseconds(),
            most = now + (int64_t)FREE_FAILURES * FORGIVEN_AFTER_MILLISECONDS;

    pthread_mutex_lock(&throttle->lock);
    int64_t *forgiven_at = &throttle->forgiven_at[origin_of(address)];
    int64_t due = (*forgiven_at > now ? *forgiven_at : now) + FORGIVEN_AFTER_MILLISECONDS;
    *forgiven_at = due < most ? due : most;
    pthread_mutex_unlock(&throttle->lock);
    if (due > most)
        sleep(DELAY_SECONDS);
}
