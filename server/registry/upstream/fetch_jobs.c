#include "registry/upstream/errands.h"

#include <semaphore.h>
#include <utlist.h>

#include "base/date.h"

enum { MAX_ERRANDS = 1024, MAX_DISTRUSTED = 256 };

enum { PLACES_OF_A_KIND = 64 };
static const unsigned turns[TURN_KINDS] = {
    [TURN_LONG_PAGE] = 3, [TURN_LARGE_PAGE] = 1, [TURN_INSPECTION] = 2};

struct errands {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    struct errand *list; /* running or remembered, oldest first */
    struct crew *crew;
    struct fetcher *fetcher;

    sem_t turns[TURN_KINDS];

    int64_t distrusted[MAX_DISTRUSTED];
    size_t distrusted_count;
};

/* Under the lock, like the next two. */
static void free_if_unused(struct errand *errand)
{
    struct arena own = errand->arena;

    if (errand->holders)
        return;
    file_close(&errand->progress.fd);
    if (!errand->prev)
        arena_release(&own);
}

static void forget(struct errand *errand)
{
    DL_DELETE(errand->all->list, errand);
    errand->prev = NULL;
    free_if_unused(errand);
}

/* Outcomes may take half of the room. Returns how many errands are left. */
static size_t forget_old(struct errands *all, int64_t now)
{
    struct errand *errand, *next;
    size_t count;

    DL_COUNT(all->list, errand, count);
    DL_FOREACH_SAFE(all->list, errand, next)
    {
        if (errand->progress.is_done && (errand->forget_at <= now || count > MAX_ERRANDS / 2)) {
            forget(errand);
            count--;
        }
    }
    return count;
}

void errands_stop(void *errands)
{
    struct errands *all = errands;

    fetcher_stop(all->fetcher);
    crew_dismiss(all->crew);
    pthread_mutex_lock(&all->lock);
    forget_old(all, INT64_MAX);
    pthread_mutex_unlock(&all->lock);
}

struct errands *errands_new(struct arena *arena)
{
    struct errands *all = ARENA_NEW(arena, struct errands);

    *all = (struct errands){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                            .crew = crew_new(arena), .fetcher = fetcher_new(arena)};
    for (int turn = 0; turn < TURN_KINDS; turn++)
        sem_init(&all->turns[turn], 0, turns[turn]);
    arena_defer(arena, errands_stop, all);
    return all;
}

struct fetcher *errands_fetcher(struct errands *errands)
{
    return errands->fetcher;
}

struct running {
    int64_t all, of_origin, of_upstream;
};

static struct running count_running(const struct errands *all, struct errand_order order,
                                    unsigned origin)
{
    struct running running = {0};

    for (const struct errand *errand = all->list; errand; errand = errand->next) {
        if (!errand->has_place || errand->order.kind != order.kind)
            continue;
        running.all++;
        running.of_origin += errand->origin == origin;
        running.of_upstream += text_equal(errand->order.upstream, order.upstream);
    }
    return running;
}

int64_t errands_running(struct errands *errands, enum errand_kind kind)
{
    pthread_mutex_lock(&errands->lock);
    int64_t count = count_running(errands, (struct errand_order){.kind = kind}, 0).all;
    pthread_mutex_unlock(&errands->lock);
    return count;
}

static bool wait_until(pthread_cond_t *condition, struct errands *all, int64_t deadline)
{
    struct timespec when = {deadline / 1000, deadline % 1000 * 1000000};

    return deadline > date_milliseconds()
           && pthread_cond_clockwait(condition, &all->lock, CLOCK_MONOTONIC, &when) == 0;
}

static void let_go(void *object)
{
    struct errand *errand = object;
    struct errands *all = errand->all;

    pthread_mutex_lock(&all->lock);
    errand->holders--;
    free_if_unused(errand);
    pthread_mutex_unlock(&all->lock);
}

static struct errand *find(struct errands *all, const char *key)
{
    for (struct errand *errand = all->list; errand; errand = errand->next)
        if (text_equal(errand->order.key, key)
            && (!errand->progress.is_done || errand->forget_at > date_milliseconds()))
            return errand;
    return NULL;
}

static struct errand *hold_and_unlock(struct op *op, struct errand *errand)
{
    if (errand) {
        errand->holders++;
        arena_defer(op->arena, let_go, errand);
    }
    pthread_mutex_unlock(&op->registry->errands->lock);
    return errand;
}

struct errand *errand_find(struct op *op, const char *key)
{
    pthread_mutex_lock(&op->registry->errands->lock);
    return hold_and_unlock(op, find(op->registry->errands, key));
}

static void run(void *context)
{
    struct errand *errand = context;
    struct errands *all = errand->all;
    struct arena work = {0};

    errand->op.arena = &work;
    if (errand->order.run(errand))
        errand->err.kind = ERROR_NONE;
    arena_release(&work);
    pthread_mutex_lock(&all->lock);
    errand->progress.is_done = true;
    errand->has_place = false;
    errand->forget_at = date_milliseconds() + errand->remember_seconds * 1000;
    pthread_cond_broadcast(&errand->moved);
    pthread_cond_broadcast(&all->has_room);
    if (!errand->remember_seconds)
        forget(errand);
    pthread_mutex_unlock(&all->lock);
    let_go(errand);
}

static struct errand *start(const struct op *op, struct errand_order order)
{
    struct errands *all = op->registry->errands;
    struct arena arena = {0};
    struct errand *errand = ARENA_NEW(&arena, struct errand);

    order.key = text_copy(&arena, order.key);
    order.upstream = text_copy(&arena, order.upstream);
    order.project = text_copy(&arena, order.project);
    *errand = (struct errand){order,
                              {op->registry, .err = &errand->err, .actor.scope = SCOPE_ADMIN},
                              .started = date_microseconds(),
                              .arena = arena,
                              .progress = {.fd = -1, .size = -1},
                              .all = all,
                              .job = {run, errand},
                              .moved = PTHREAD_COND_INITIALIZER,
                              .origin = op->origin,
                              .holders = 1,
                              .has_place = true};
    if (!crew_give(all->crew, &errand->job)) {
        arena_release(&arena);
        return NULL;
    }
    DL_APPEND(all->list, errand);
    return errand;
}

/* An address gets three quarters of the places that others leave, so that a newcomer finds some. An
 * upstream gets seven eighths. */
static bool has_room(struct errands *all, struct errand_order order, unsigned origin)
{
    if (forget_old(all, date_milliseconds()) >= MAX_ERRANDS)
        return false;
    struct running running = count_running(all, order, origin);
    int64_t left = PLACES_OF_A_KIND - running.all;
    return running.of_origin < 3 * left && running.of_upstream < 7 * left;
}

static void begin_waiting(const struct op *op)
{
    if (op->waiting)
        op->waiting->begin(op->waiting->context);
}

static bool end_waiting(const struct op *op)
{
    return !op->waiting || op->waiting->end(op->waiting->context);
}

bool errand_join(struct op *op, struct errand_order order, int64_t deadline, struct errand **errand)
{
    struct errands *all = op->registry->errands;
    bool has_waited = false;

    pthread_mutex_lock(&all->lock);
    while (!(*errand = find(all, order.key))) {
        if (has_room(all, order, op->origin)) {
            *errand = start(op, order);
            break;
        }
        if (!has_waited)
            begin_waiting(op);
        has_waited = true;
        if (!wait_until(&all->has_room, all, deadline))
            break;
    }
    hold_and_unlock(op, *errand);
    return (!has_waited || end_waiting(op))
           && (*errand
               || FAIL(op->err, ERROR_UNAVAILABLE,
                       "too much is being fetched from upstreams; try again"));
}

void errand_send(const struct op *op, struct errand_order order)
{
    struct errands *all = op->registry->errands;

    pthread_mutex_lock(&all->lock);
    if (!find(all, order.key) && has_room(all, order, op->origin))
        start(op, order);
    pthread_mutex_unlock(&all->lock);
}

bool errand_await(struct op *op, struct errand *errand, int64_t deadline)
{
    struct errands *all = errand->all;
    bool is_done = errand_follow(errand, 0, 0).is_done;

    if (!is_done && deadline > date_milliseconds()) {
        begin_waiting(op);
        pthread_mutex_lock(&all->lock);
        while (!(is_done = errand->progress.is_done) && wait_until(&errand->moved, all, deadline))
            continue;
        pthread_mutex_unlock(&all->lock);
        if (!end_waiting(op))
            return false;
    }
    if (!is_done)
        return FAIL(op->err, ERROR_UNAVAILABLE, "the upstream %s is slow to answer; try again",
                    errand->order.upstream);
    if (errand->err.kind)
        *op->err = errand->err;
    return !errand->err.kind;
}

struct errand_list errand_run_all(struct op op, struct errand_orders orders, int64_t deadline)
{
    struct errand_list joined = {0};
    struct errand *errand;

    op.err = &(struct error){0};
    EACH(order, orders)
        if (errand_join(&op, *order, deadline, &errand))
            PUSH(op.arena, joined, errand);
    EACH(each, joined)
        (void)!errand_await(&op, *each, deadline);
    return joined;
}

bool errand_check_writer(struct op *op)
{
    op->needs_writer = op->registry->is_replica;
    return !op->needs_writer || FAIL(op->err, ERROR_UNAVAILABLE, "only the writer asks upstreams");
}

struct progress errand_follow(struct errand *errand, uint64_t bytes, int64_t deadline)
{
    const struct progress *now = &errand->progress;

    pthread_mutex_lock(&errand->all->lock);
    while (!now->is_done && !now->is_whole && !(now->has_begun && now->ready >= bytes)
           && wait_until(&errand->moved, errand->all, deadline))
        continue;
    struct progress progress = *now;
    pthread_mutex_unlock(&errand->all->lock);
    return progress;
}

void errand_report(struct errand *errand, struct progress progress)
{
    pthread_mutex_lock(&errand->all->lock);
    errand->progress = progress;
    errand->has_place = !progress.is_whole;
    pthread_cond_broadcast(&errand->moved);
    if (progress.is_whole)
        pthread_cond_broadcast(&errand->all->has_room);
    pthread_mutex_unlock(&errand->all->lock);
}

static void end_turn(void *semaphore)
{
    sem_post(semaphore);
}

void errand_take_turn(struct errand *errand, enum errand_turn turn, struct arena *arena)
{
    while (sem_wait(&errand->all->turns[turn]) != 0)
        continue;
    arena_defer(arena, end_turn, &errand->all->turns[turn]);
}

void errands_distrust(struct errands *errands, int64_t file)
{
    pthread_mutex_lock(&errands->lock);
    errands->distrusted[errands->distrusted_count++ % MAX_DISTRUSTED] = file;
    pthread_mutex_unlock(&errands->lock);
}

bool errands_distrusts(struct errands *errands, int64_t file)
{
    bool is_there = false;

    pthread_mutex_lock(&errands->lock);
    EACH_OF(other, errands->distrusted)
        is_there |= *other == file;
    pthread_mutex_unlock(&errands->lock);
    return is_there;
}
