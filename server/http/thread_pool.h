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

struct crew *crew_new(struct arena *arena);

/* False if the crew was dismissed, or has no thread and cannot start one. */
MUST_CHECK bool crew_give(struct crew *crew, struct job *job);

/* Refuses further jobs, and waits for those given. */
void crew_dismiss(struct crew *crew);
