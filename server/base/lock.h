/* A mutex that is held to the end of a scope. */
#pragma once

#include <pthread.h>

#include "base/macros.h"

#define AUTO_LOCK ON_EXIT(lock_release) UNUSED

static inline pthread_mutex_t *lock_take(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

static inline void lock_release(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}
