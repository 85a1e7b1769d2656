#include "http/thread_pool.h"

#include <time.h>
#include <utlist.h>

#include "base/lock.h"

enum { IDLE_SECONDS = 10 };

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t job_given, all_ended;
    struct job *jobs;
    int threads, unfinished;
    bool is_stopped, has_ended_thread;
    pthread_t ended_thread; /* each is joined by the next to end */
};

struct thread_pool *thread_pool_new(struct arena *arena)
{
    return ARENA_MAKE(arena, struct thread_pool, .lock = PTHREAD_MUTEX_INITIALIZER,
                      .job_given = PTHREAD_COND_INITIALIZER, .all_ended = PTHREAD_COND_INITIALIZER);
}

/* NULL when the thread is to end. */
static struct job *await_job(struct thread_pool *pool)
{
    const struct timespec deadline = {time(NULL) + IDLE_SECONDS, 0};

    while (!pool->jobs && !pool->is_stopped)
        if (pthread_cond_timedwait(&pool->job_given, &pool->lock, &deadline) != 0)
            break;
    struct job *job = pool->jobs;
    if (job)
        DL_DELETE(pool->jobs, job);
    return job;
}

static void join_ended_thread(struct thread_pool *pool)
{
    if (pool->has_ended_thread)
        pthread_join(pool->ended_thread, NULL);
    pool->has_ended_thread = false;
}

static void *work(void *object)
{
    struct thread_pool *pool = object;

    pthread_mutex_lock(&pool->lock);
    for (struct job *job; (job = await_job(pool)); pool->unfinished--) {
        pthread_mutex_unlock(&pool->lock);
        job->run(job->context);
        pthread_mutex_lock(&pool->lock);
    }
    join_ended_thread(pool);
    pool->ended_thread = pthread_self();
    pool->has_ended_thread = true;
    if (--pool->threads == 0)
        pthread_cond_signal(&pool->all_ended);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_thread(struct thread_pool *pool)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB);
    bool started = pthread_create(&thread, &attributes, work, pool) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool thread_pool_submit(struct thread_pool *pool, struct job *job)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&pool->lock);
    if (!pool->is_stopped && pool->unfinished >= pool->threads)
        pool->threads += start_thread(pool);
    bool taken = !pool->is_stopped && pool->threads;
    if (taken) {
        DL_APPEND(pool->jobs, job);
        pool->unfinished++;
        pthread_cond_signal(&pool->job_given);
    }
    return taken;
}

void thread_pool_stop(struct thread_pool *pool)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&pool->lock);
    pool->is_stopped = true;
    pthread_cond_broadcast(&pool->job_given);
    while (pool->threads)
        pthread_cond_wait(&pool->all_ended, &pool->lock);
    join_ended_thread(pool);
}
