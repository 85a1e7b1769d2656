#include "registry/core/hosted_torches.h"

#include <pthread.h>

#include "catalog/build_rows.h"
#include "catalog/stamp_rows.h"

struct hosted_torches {
    pthread_mutex_t lock;
    int64_t stamp;
    struct arena arena;
    struct torch_builds torches;
};

static void release(void *memory)
{
    arena_release(&((struct hosted_torches *)memory)->arena);
}

struct hosted_torches *hosted_torches_new(struct arena *arena)
{
    struct hosted_torches *memory = ARENA_NEW(arena, struct hosted_torches);

    *memory = (struct hosted_torches){.lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(arena, release, memory);
    return memory;
}

/* Readers who see private upstreams may see other torches. */
static int64_t stamp_as_seen(const struct txn *txn, int64_t stamp)
{
    return txn_sight(txn).hides_private ? stamp : ~stamp;
}

void hosted_torches_remember(struct hosted_torches *memory, struct txn *txn, int64_t stamp,
                             struct torch_builds torches)
{
    pthread_mutex_lock(&memory->lock);
    release(memory);
    memory->stamp = stamp_as_seen(txn, stamp);
    memory->torches = torch_builds_copy(&memory->arena, torches);
    pthread_mutex_unlock(&memory->lock);
}

static bool recall(struct hosted_torches *memory, int64_t stamp, struct arena *arena,
                   struct torch_builds *torches)
{
    pthread_mutex_lock(&memory->lock);
    bool is_current = memory->stamp == stamp;
    *torches = is_current ? torch_builds_copy(arena, memory->torches) : (struct torch_builds){0};
    pthread_mutex_unlock(&memory->lock);
    return is_current;
}

struct gathering {
    struct arena *arena;
    struct torch_builds *torches;
};

static bool add_torch(void *context, struct arena *scratch, const struct build *build, bool *keep)
{
    const struct gathering *gathering = context;

    (void)scratch;
    *keep = false;
    torch_builds_add(gathering->arena, gathering->torches, &build->package);
    return true;
}

bool hosted_torches_read(struct hosted_torches *memory, struct txn *txn,
                         struct torch_builds *torches)
{
    struct build_scan scan = {TORCH_PROJECT, NULL, 1, add_torch,
                              &(struct gathering){txn->arena, torches}};
    int64_t stamp;

    *torches = (struct torch_builds){0};
    if (txn_hides(txn, TORCH_PROJECT))
        return true;
    if (!stamp_rows_of_project(txn, TORCH_PROJECT, &stamp))
        return false;
    if (recall(memory, stamp_as_seen(txn, stamp), txn->arena, torches))
        return true;
    if (!build_rows_scan(txn, &scan, &(struct builds){0}))
        return false;
    hosted_torches_remember(memory, txn, stamp, *torches);
    return true;
}
