#include "catalog/watch.h"

#include <unistd.h>

#include "base/date.h"
#include "base/lock.h"
#include "base/log.h"

/* A look holds for FRESH. It costs a replica the opening of a connection. */
enum { FRESH_MS = 10, LOOK_MS = 5, REPLICA_LOOK_MS = 250, DOZE_AFTER_MS = 1000 };

struct watch {
    struct source *source;
    struct connection connection;
    int64_t stamp;
    _Atomic uint64_t generation;
    _Atomic int64_t looked_at, asked_at, changed_at;
    pthread_mutex_t lock;
    pthread_cond_t roused;
    pthread_t thread;
    bool has_thread, ending;
};

/* A failure to look counts as a change. */
static void look(struct watch *watch)
{
    int64_t began = date_milliseconds(), before = watch->stamp;
    struct error ignored;
    bool looked =
        connection_open(&watch->connection, watch->source, &ignored)
        && connection_read_number(&watch->connection, "pulse_stamp", &watch->stamp, &ignored);

    if (watch->source->is_replica)
        connection_close(&watch->connection);
    /* A replica's copy can be replaced by a sound one. */
    if (watch->source->is_replica && looked && watch->stamp != before)
        watch->source->is_damaged = false;
    watch->generation += !looked || watch->stamp != before;
    watch->looked_at = began;
}

static void *keep_looking(void *object)
{
    struct watch *watch = object;
    bool is_replica = watch->source->is_replica;

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&watch->lock);
    while (!watch->ending) {
        look(watch);
        int64_t wake = date_milliseconds() + (is_replica ? REPLICA_LOOK_MS : LOOK_MS);
        if (!is_replica && wake - watch->asked_at > DOZE_AFTER_MS)
            pthread_cond_wait(&watch->roused, &watch->lock);
        else
            pthread_cond_clockwait(&watch->roused, &watch->lock, CLOCK_MONOTONIC,
                                   &(struct timespec){wake / 1000, wake % 1000 * 1000000});
    }
    return NULL;
}

static void end_watch(void *object)
{
    struct watch *watch = object;

    pthread_mutex_lock(&watch->lock);
    watch->ending = true;
    pthread_cond_signal(&watch->roused);
    pthread_mutex_unlock(&watch->lock);
    if (watch->has_thread)
        pthread_join(watch->thread, NULL);
    connection_close(&watch->connection);
    /* So that a server shows a command's change as soon as the command has ended. */
    while (date_milliseconds() < watch->changed_at + FRESH_MS)
        usleep(1000);
}

struct watch *watch_new(struct arena *arena, struct source *source)
{
    struct watch *watch =
        ARENA_MAKE(arena, struct watch, .source = source, .lock = PTHREAD_MUTEX_INITIALIZER,
                   .roused = PTHREAD_COND_INITIALIZER);

    arena_defer(arena, end_watch, watch);
    return watch;
}

void watch_start(struct watch *watch)
{
    watch->has_thread = pthread_create(&watch->thread, NULL, keep_looking, watch) == 0;
    if (!watch->has_thread)
        log_fatal("cannot start a thread");
}

bool watch_generation_at_once(struct watch *watch, uint64_t *generation)
{
    int64_t now = date_milliseconds();
    bool is_fresh = watch->source->is_replica || now < watch->looked_at + FRESH_MS;

    if (watch->asked_at != now)
        watch->asked_at = now;
    *generation = watch->generation;
    return is_fresh;
}

uint64_t watch_generation(struct watch *watch)
{
    uint64_t generation;

    if (watch_generation_at_once(watch, &generation))
        return generation;
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&watch->lock);
    if (!watch_generation_at_once(watch, &generation))
        look(watch);
    pthread_cond_signal(&watch->roused);
    return watch->generation;
}

void watch_note_change(struct watch *watch)
{
    watch->generation++;
    watch->changed_at = date_milliseconds();
}
