#include "routes/fair_queue.h"

#include <limits.h>
#include <utlist.h>

#include "base/lock.h"
#include "base/message.h"
#include "http/origin.h"
#include "http/server.h"

/* Up to FREE_BYTES a request, the limit on connections is bound enough. */
enum { PATIENCE_SECONDS = 30, FREE_BYTES = 16 * KIB };

/* Of each queue's memory. */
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

struct fair_queue {
    struct load most, most_each, all, each[ORIGINS];
    uint32_t turns, last_turn[ORIGINS];
    struct waiter *waiters; /* oldest first */
    pthread_mutex_t lock;
};

struct fair_queue *fair_queue_new(struct arena *arena, enum fair_queue_kind kind)
{
    struct fair_queue *queue = ARENA_NEW(arena, struct fair_queue);
    int searches = http_cores(2, 4), pages = http_cores(2, 8);

    /* An installer asks for dozens of pages at once, so those all get to wait. */
    queue->most = queue->most_each = (struct load){.running = pages, .waiting = INT_MAX};
    if (kind == QUEUE_SEARCH) {
        queue->most = (struct load){.running = searches, .waiting = 1024};
        queue->most_each = (struct load){.running = searches - 1, .waiting = 256};
    }
    pthread_mutex_init(&queue->lock, NULL);
    return queue;
}

/* The oldest of the origin that has gone longest without a turn; NULL if none may run. */
static struct waiter *next_in_turn(const struct fair_queue *queue)
{
    struct waiter *next = NULL;

    if (queue->all.running >= queue->most.running)
        return NULL;
    for (struct waiter *waiter = queue->waiters; waiter; waiter = waiter->next)
        if (queue->each[waiter->origin].running < queue->most_each.running
            && (!next
                || queue->turns - queue->last_turn[waiter->origin]
                       > queue->turns - queue->last_turn[next->origin]))
            next = waiter;
    return next;
}

static void add_load(struct fair_queue *queue, unsigned origin, struct load added)
{
    struct load *loads[] = {&queue->all, &queue->each[origin]};

    EACH_OF(load, loads)
        **load = (struct load){(*load)->running + added.running, (*load)->waiting + added.waiting,
                               (*load)->bytes + added.bytes};
}

static void stop_waiting(struct fair_queue *queue, struct waiter *waiter)
{
    DL_DELETE(queue->waiters, waiter);
    add_load(queue, waiter->origin, (struct load){.running = waiter->has_turn, .waiting = -1});
}

static void give_turn(struct fair_queue *queue)
{
    struct waiter *waiter = next_in_turn(queue);

    if (!waiter)
        return;
    waiter->has_turn = true;
    queue->last_turn[waiter->origin] = ++queue->turns;
    stop_waiting(queue, waiter);
    pthread_cond_signal(&waiter->called);
}

static void await_turn(struct fair_queue *queue, struct waiter *waiter)
{
    const struct timespec deadline = {time(NULL) + PATIENCE_SECONDS, 0};

    DL_APPEND(queue->waiters, waiter);
    add_load(queue, waiter->origin, (struct load){.waiting = 1});
    give_turn(queue);
    while (!waiter->has_turn)
        if (pthread_cond_timedwait(&waiter->called, &queue->lock, &deadline) != 0)
            break;
    if (!waiter->has_turn)
        stop_waiting(queue, waiter);
}

bool fair_queue_enter(struct fair_queue_ticket *ticket, struct fair_queue *queue, unsigned origin,
                      struct error *err)
{
    struct waiter waiter = {.origin = origin, .called = PTHREAD_COND_INITIALIZER};

    pthread_mutex_lock(&queue->lock);
    int own = queue->each[origin].waiting;
    /* However long the line is, each origin may stand in it once. */
    if (!own || (own < queue->most_each.waiting && queue->all.waiting < queue->most.waiting))
        await_turn(queue, &waiter);
    pthread_mutex_unlock(&queue->lock);
    *ticket = (struct fair_queue_ticket){waiter.has_turn ? queue : NULL, origin};
    return waiter.has_turn || FAIL_SAYING(err, ERROR_UNAVAILABLE, "refusal.queue");
}

void fair_queue_leave(struct fair_queue_ticket *ticket)
{
    struct fair_queue *queue = ticket->queue;

    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    add_load(queue, ticket->origin, (struct load){.running = -1});
    give_turn(queue);
    pthread_mutex_unlock(&queue->lock);
    ticket->queue = NULL;
}

struct holding {
    struct fair_queue *queue;
    unsigned origin;
    uint64_t bytes;
};

static void let_go(void *object)
{
    const struct holding *holding = object;

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&holding->queue->lock);
    add_load(holding->queue, holding->origin, (struct load){.bytes = -holding->bytes});
}

/* The open part goes to whoever comes first. The last may pass its end, or an answer larger than it
 * could never be sent. Of the reserve, an origin gets only a fraction of what is left, so some is
 * always left: a quarter for a single body, or an eighth for several. */
static bool has_room_for(const struct fair_queue *queue, unsigned origin, uint64_t bytes)
{
    uint64_t all = queue->all.bytes, own = queue->each[origin].bytes;

    if (all < OPEN_BYTES)
        return true;
    return all + (own + bytes) * (own ? 8 : 4) <= OPEN_BYTES + RESERVED_BYTES;
}

bool fair_queue_hold(struct fair_queue *queue, unsigned origin, uint64_t bytes, struct arena *arena,
                     struct error *err)
{
    if (bytes <= FREE_BYTES)
        return true;
    pthread_mutex_lock(&queue->lock);
    bool has_room = has_room_for(queue, origin, bytes);
    add_load(queue, origin, (struct load){.bytes = has_room ? bytes : 0});
    pthread_mutex_unlock(&queue->lock);
    if (!has_room)
        return FAIL_SAYING(err, ERROR_UNAVAILABLE, "refusal.large");

    struct holding *holding = ARENA_MAKE(arena, struct holding, queue, origin, bytes);

    arena_defer(arena, let_go, holding);
    return true;
}
