#include "registry/core/known_tokens.h"

#include <time.h>

#include "base/date.h"
#include "base/lock.h"
#include "base/map.h"

enum { MOST = 4096 };

struct known_token {
    struct actor actor;
    const char *expires;
    time_t valid_at; /* the last second in which it was used */
};

struct known_tokens {
    pthread_mutex_t lock;
    uint64_t generation;
    struct arena arena;
    struct map by_hash;
    size_t count;
};

static void forget(void *object)
{
    struct known_tokens *known = object;

    arena_release(&known->arena);
    known->by_hash = (struct map){.arena = &known->arena};
    known->count = 0;
}

struct known_tokens *known_tokens_new(struct arena *arena)
{
    struct known_tokens *known = ARENA_NEW(arena, struct known_tokens);

    *known = (struct known_tokens){PTHREAD_MUTEX_INITIALIZER, .by_hash.arena = &known->arena};
    arena_defer(arena, forget, known);
    return known;
}

void known_tokens_add(struct known_tokens *known, const char *hash, uint64_t generation,
                      struct actor actor, const char *expires)
{
    AUTO_LOCK pthread_mutex_t *locked = lock_take(&known->lock);
    if (generation > known->generation || known->count == MOST) {
        forget(known);
        known->generation = generation;
    }
    if (generation == known->generation && !map_find(&known->by_hash, hash)) {
        struct known_token *token = map_add(&known->by_hash, hash, sizeof *token);
        *token = (struct known_token){
            {actor.scope, text_copy(&known->arena, actor.projects), .token = actor.token},
            .expires = text_copy(&known->arena, expires)};
        known->count++;
    }
}

bool known_tokens_find(struct known_tokens *known, const char *hash, uint64_t generation,
                       struct arena *arena, struct actor *actor, bool *is_new_second)
{
    time_t now = time(NULL);

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&known->lock);
    struct known_token *token =
        generation == known->generation ? map_find(&known->by_hash, hash) : NULL;
    bool is_valid = token
                    && (token->valid_at == now || !token->expires
                        || strcmp(token->expires, date_at(arena, now)) > 0);
    if (is_valid) {
        *is_new_second = token->valid_at != now;
        token->valid_at = now;
        *actor = token->actor;
        actor->projects = text_copy(arena, actor->projects);
    }
    return is_valid;
}
