/* Numbered jobs, spread over the machine's cores. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* `arena` is the thread's own, and lasts as long as the arena given to workers_run. */
typedef bool workers_job(struct arena *arena, size_t index, void *context, struct error *err);

/* The most threads that work at once. It does not change while the process lives. */
size_t workers_count(void);

/* Starts the jobs in order, and no more after one fails. The error is that of the first to fail in
 * that order. */
MUST_CHECK bool workers_run(struct arena *arena, size_t count, size_t most_threads,
                            workers_job *job, void *context, struct error *err);
