#include "http/crew.h"

#include <pthread.h>
#include <time.h>
#include <utlist.h>

enum { IDLE_SECONDS = 10 };

struct crew {
    pthread_mutex_t lock;
    pthread_cond_t job_given, all_ended;
    struct job *jobs;
    int threads, unfinished;
    bool dismissed, has_ended_thread;
    pthread_t ended_thread; /* each is joined by the next to end */
};

struct crew *crew_new(struct arena *arena)
{
    struct crew *crew = ARENA_NEW(arena, struct crew);

    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .job_given = PTHREAD_COND_INITIALIZER,
                          .all_ended = PTHREAD_COND_INITIALIZER};
    return crew;
}

/* NULL when the thread is to end. */
static struct job *await_job(struct crew *crew)
{
    const struct timespec deadline = {time(NULL) + IDLE_SECONDS, 0};

    while (!crew->jobs && !crew->dismissed)
        if (pthread_cond_timedwait(&crew->job_given, &crew->lock, &deadline) != 0)
            break;
    struct job *job = crew->jobs;
    if (job)
        DL_DELETE(crew->jobs, job);
    return job;
}

static void join_ended_thread(struct crew *crew)
{
    if (crew->has_ended_thread)
        pthread_join(crew->ended_thread, NULL);
    crew->has_ended_thread = false;
}

static void *work(void *object)
{
    struct crew *crew = object;

    pthread_mutex_lock(&crew->lock);
    for (struct job *job; (job = await_job(crew)); crew->unfinished--) {
        pthread_mutex_unlock(&crew->lock);
        job->run(job->context);
        pthread_mutex_lock(&crew->lock);
    }
    join_ended_thread(crew);
    crew->ended_thread = pthread_self();
    crew->has_ended_thread = true;
    if (--crew->threads == 0)
        pthread_cond_signal(&crew->all_ended);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static bool start_thread(struct crew *crew)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, MIB);
    bool started = pthread_create(&thread, &attributes, work, crew) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

bool crew_give(struct crew *crew, struct job *job)
{
    pthread_mutex_lock(&crew->lock);
    if (!crew->dismissed && crew->unfinished >= crew->threads)
        crew->threads += start_thread(crew);
    bool taken = !crew->dismissed && crew->threads;
    if (taken) {
        DL_APPEND(crew->jobs, job);
        crew->unfinished++;
        pthread_cond_signal(&crew->job_given);
    }
    pthread_mutex_unlock(&crew->lock);
    return taken;
}

void crew_dismiss(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->dismissed = true;
    pthread_cond_broadcast(&crew->job_given);
    while (crew->threads)
        pthread_cond_wait(&crew->all_ended, &crew->lock);
    join_ended_thread(crew);
    pthread_mutex_unlock(&crew->lock);
}
