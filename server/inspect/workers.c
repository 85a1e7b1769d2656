#include "inspect/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "inspect/limits.h"

struct queue {
    workers_job *job;
    void *context;
    size_t count;
    atomic_size_t next;
};

struct worker {
    struct queue *queue;
    struct arena arena;
    pthread_t thread;
    bool failed;
    size_t index;
    struct error error;
};

static void *work(void *context)
{
    struct worker *worker = context;
    struct queue *queue = worker->queue;

    while (!worker->failed && (worker->index = queue->next++) < queue->count)
        worker->failed = !queue->job(&worker->arena, worker->index, queue->context, &worker->error);
    queue->next = queue->count;
    return NULL;
}

size_t workers_count(void)
{
    static int count;
    cpu_set_t cores;

    if (!count)
        count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return count < LIMIT_THREADS ? (size_t)count : LIMIT_THREADS;
}

static void release_worker(void *worker)
{
    arena_release(&((struct worker *)worker)->arena);
}

bool workers_run(struct arena *arena, size_t count, size_t most_threads, workers_job *job,
                 void *context, struct error *err)
{
    struct queue queue = {.job = job, .context = context, .count = count};
    struct worker *workers = arena_alloc(arena, LIMIT_THREADS * sizeof *workers);
    const struct worker *first_failed = NULL;
    size_t wanted = workers_count(), started = 1;

    for (size_t i = 0; i < LIMIT_THREADS; i++) {
        workers[i].queue = &queue;
        arena_defer(arena, release_worker, &workers[i]);
    }
    /* This thread works too, so the jobs get done even if no other can start. */
    while (started < wanted && started < most_threads
           && pthread_create(&workers[started].thread, NULL, work, &workers[started]) == 0)
        started++;
    work(&workers[0]);
    for (size_t i = 0; i < started; i++) {
        if (i > 0)
            pthread_join(workers[i].thread, NULL);
        if (workers[i].failed && (!first_failed || workers[i].index < first_failed->index))
            first_failed = &workers[i];
    }
    if (first_failed)
        *err = first_failed->error;
    return !first_failed;
}
