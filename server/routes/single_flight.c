#include "routes/page_turns.h"

#include <pthread.h>
#include <utlist.h>

struct page_turns {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    struct page_turn *open;
    uint64_t taken;
};

struct page_turns *page_turns_new(struct arena *arena)
{
    struct page_turns *turns = ARENA_NEW(arena, struct page_turns);

    *turns = (struct page_turns){PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};
    return turns;
}

static const struct page_turn *turn_at(const struct page_turns *turns, struct page_key key)
{
    const struct page_turn *turn = turns->open;

    while (
        turn
        && !(turn->key.generation == key.generation && text_equal(turn->key.request, key.request)))
        turn = turn->next;
    return turn;
}

void page_turn_await(struct page_turn *turn, struct page_turns *turns, struct page_key key)
{

    pthread_mutex_lock(&turns->lock);
    const struct page_turn *other = turn_at(turns, key);
    uint64_t awaited = other ? other->number : 0;
    if (!other) {
        *turn = (struct page_turn){.turns = turns, .key = key, .number = ++turns->taken};
        DL_APPEND(turns->open, turn);
    }
    /* Only for that one: the answer may be of a kind that is never kept. */
    for (; other && other->number == awaited; other = turn_at(turns, key))
        pthread_cond_wait(&turns->ended, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void page_turn_end(struct page_turn *turn)
{
    struct page_turns *turns = turn->turns;

    if (!turns)
        return;
    pthread_mutex_lock(&turns->lock);
    DL_DELETE(turns->open, turn);
    pthread_cond_broadcast(&turns->ended);
    pthread_mutex_unlock(&turns->lock);
    turn->turns = NULL;
}
