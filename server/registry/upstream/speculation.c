#include "registry/upstream/speculation.h"

#include <stdio.h>

#include "base/date.h"
#include "base/digest.h"
#include "base/lock.h"
#include "base/text.h"

/* In milliseconds, but for the first. A request that finds no slot only costs a download. */
enum { SLOTS = 512, GONE_AFTER = 2000, SAME_MOMENT = 250 };

struct slot {
    char subject[65], version_key[128];
    enum speculation_state state;
    int64_t noted_at;
};

struct speculations {
    pthread_mutex_t lock;
    struct slot *slots;
};

struct speculations *speculations_new(struct arena *arena)
{
    return ARENA_MAKE(arena, struct speculations, PTHREAD_MUTEX_INITIALIZER,
                      arena_alloc(arena, SLOTS * sizeof(struct slot)));
}

void speculations_note(struct speculations *all, const struct speculation *request,
                       enum speculation_state state)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *subject = digest_sha256(&scratch, request->subject, strlen(request->subject));
    struct slot *own = all->slots;

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&all->lock);
    for (struct slot *slot = all->slots; slot < all->slots + SLOTS; slot++) {
        if (text_equal(slot->subject, subject)
            && text_equal(slot->version_key, request->version_key)) {
            own = slot;
            break;
        }
        if (slot->noted_at < own->noted_at)
            own = slot;
    }
    *own = (struct slot){.state = state, .noted_at = date_milliseconds()};
    snprintf(own->subject, sizeof own->subject, "%s", subject);
    snprintf(own->version_key, sizeof own->version_key, "%s", request->version_key);
}

enum speculation_state speculations_newer(struct speculations *all,
                                          const struct speculation *request)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *subject = digest_sha256(&scratch, request->subject, strlen(request->subject));
    enum speculation_state best = SPECULATION_NONE;

    AUTO_LOCK pthread_mutex_t *locked = lock_take(&all->lock);
    for (const struct slot *slot = all->slots; slot < all->slots + SLOTS; slot++) {
        int64_t since = slot->state == SPECULATION_FITS ? request->asked_at - SAME_MOMENT
                                                        : date_milliseconds() - GONE_AFTER;
        if (slot->state > best && slot->noted_at >= since && text_equal(slot->subject, subject)
            && strcmp(slot->version_key, request->version_key) > 0)
            best = slot->state;
    }
    return best;
}
