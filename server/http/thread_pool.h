/* Threads for work that may block. There are as many as there are jobs, so no job waits for a slow
 * one; those left idle end. */
#pragma once

#include "base/arena.h"

/* The caller owns it, and keeps it until `run` is called. */
struct job {
    void (*run)(void *context);
    void *context;
    struct job *prev, *next;
};

struct thread_pool *thread_pool_new(struct arena *arena);

/* False if the pool was stopped, or has no thread and cannot start one. */
MUST_CHECK bool thread_pool_submit(struct thread_pool *pool, struct job *job);

/* Refuses further jobs, and waits for those given. */
void thread_pool_stop(struct thread_pool *pool);
