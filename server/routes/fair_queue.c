#include "routes/lane.h"

#include <limits.h>
#include <pthread.h>
#include <utlist.h>

#include "base/message.h"
#include "http/origin.h"
#include "http/server.h"

/* Up to FREE_BYTES a request, the limit on connections is bound enough. */
enum { PATIENCE_SECONDS = 30, FREE_BYTES = 16 * KIB };

/* Of each lane's memory. */
enum { OPEN_BYTES = 28 * MIB, RESERVED_BYTES = 24 * MIB };

struct load {
    int running, waiting;
    uint64_t bytes;
};

struct waiter {
    unsigned origin;
    bool has_turn;
    pthread_cond_t called;
    struct waiter *prev, *next;
};

struct lane {
    struct load most, most_each, all, each[ORIGINS];
    uint32_t turns, last_turn[ORIGINS];
    struct waiter *waiters; /* oldest first */
    pthread_mutex_t lock;
};

struct lane *lane_new(struct arena *arena, enum lane_kind kind)
{
    struct lane *lane = ARENA_NEW(arena, struct lane);
    int searches = http_cores(2, 4), pages = http_cores(2, 8);

    /* An installer asks for dozens of pages at once, so those all get to wait. */
    lane->most = lane->most_each = (struct load){.running = pages, .waiting = INT_MAX};
    if (kind == LANE_SEARCH) {
        lane->most = (struct load){.running = searches, .waiting = 1024};
        lane->most_each = (struct load){.running = searches - 1, .waiting = 256};
    }
    pthread_mutex_init(&lane->lock, NULL);
    return lane;
}

/* The oldest of the origin that has gone longest without a turn; NULL if none may run. */
static struct waiter *next_in_turn(const struct lane *lane)
{
    struct waiter *next = NULL;

    if (lane->all.running >= lane->most.running)
        return NULL;
    for (struct waiter *waiter = lane->waiters; waiter; waiter = waiter->next)
        if (lane->each[waiter->origin].running < lane->most_each.running
            && (!next
                || lane->turns - lane->last_turn[waiter->origin]
                       > lane->turns - lane->last_turn[next->origin]))
            next = waiter;
    return next;
}

static void add_load(struct lane *lane, unsigned origin, struct load added)
{
    struct load *loads[] = {&lane->all, &lane->each[origin]};

    EACH_OF(load, loads)
        **load = (struct load){(*load)->running + added.running, (*load)->waiting + added.waiting,
                               (*load)->bytes + added.bytes};
}

static void stop_waiting(struct lane *lane, struct waiter *waiter)
{
    DL_DELETE(lane->waiters, waiter);
    add_load(lane, waiter->origin, (struct load){.running = waiter->has_turn, .waiting = -1});
}

static void give_turn(struct lane *lane)
{
    struct waiter *waiter = next_in_turn(lane);

    if (!waiter)
        return;
    waiter->has_turn = true;
    lane->last_turn[waiter->origin] = ++lane->turns;
    stop_waiting(lane, waiter);
    pthread_cond_signal(&waiter->called);
}

static void await_turn(struct lane *lane, struct waiter *waiter)
{
    const struct timespec deadline = {time(NULL) + PATIENCE_SECONDS, 0};

    DL_APPEND(lane->waiters, waiter);
    add_load(lane, waiter->origin, (struct load){.waiting = 1});
    give_turn(lane);
    while (!waiter->has_turn)
        if (pthread_cond_timedwait(&waiter->called, &lane->lock, &deadline) != 0)
            break;
    if (!waiter->has_turn)
        stop_waiting(lane, waiter);
}

bool lane_enter(struct lane_ticket *ticket, struct lane *lane, unsigned origin, struct error *err)
{
    struct waiter waiter = {.origin = origin, .called = PTHREAD_COND_INITIALIZER};

    pthread_mutex_lock(&lane->lock);
    int own = lane->each[origin].waiting;
    /* However long the line is, each origin may stand in it once. */
    if (!own || (own < lane->most_each.waiting && lane->all.waiting < lane->most.waiting))
        await_turn(lane, &waiter);
    pthread_mutex_unlock(&lane->lock);
    *ticket = (struct lane_ticket){waiter.has_turn ? lane : NULL, origin};
    return waiter.has_turn || FAIL_SAYING(err, ERROR_UNAVAILABLE, "refusal.queue");
}

void lane_leave(struct lane_ticket *ticket)
{
    struct lane *lane = ticket->lane;

    if (!lane)
        return;
    pthread_mutex_lock(&lane->lock);
    add_load(lane, ticket->origin, (struct load){.running = -1});
    give_turn(lane);
    pthread_mutex_unlock(&lane->lock);
    ticket->lane = NULL;
}

struct holding {
    struct lane *lane;
    unsigned origin;
    uint64_t bytes;
};

static void let_go(void *object)
{
    const struct holding *holding = object;

    pthread_mutex_lock(&holding->lane->lock);
    add_load(holding->lane, holding->origin, (struct load){.bytes = -holding->bytes});
    pthread_mutex_unlock(&holding->lane->lock);
}

/* The open part goes to whoever comes first. The last may pass its end, or an answer larger than it
 * could never be sent. Of the reserve, an origin gets only a fraction of what is left, so some is
 * always left: a quarter for a single body, or an eighth for several. */
static bool has_room_for(const struct lane *lane, unsigned origin, uint64_t bytes)
{
    uint64_t all = lane->all.bytes, own = lane->each[origin].bytes;

    if (all < OPEN_BYTES)
        return true;
    return all + (own + bytes) * (own ? 8 : 4) <= OPEN_BYTES + RESERVED_BYTES;
}

bool lane_hold(struct lane *lane, unsigned origin, uint64_t bytes, struct arena *arena,
               struct error *err)
{
    if (bytes <= FREE_BYTES)
        return true;
    pthread_mutex_lock(&lane->lock);
    bool has_room = has_room_for(lane, origin, bytes);
    add_load(lane, origin, (struct load){.bytes = has_room ? bytes : 0});
    pthread_mutex_unlock(&lane->lock);
    if (!has_room)
        return FAIL_SAYING(err, ERROR_UNAVAILABLE, "refusal.large");

    struct holding *holding = ARENA_NEW(arena, struct holding);
    *holding = (struct holding){lane, origin, bytes};
    arena_defer(arena, let_go, holding);
    return true;
}
