/* Work that waits on an upstream. Each errand runs once, on a thread of its own, for all who want
 * it, and outlives them. */
#pragma once

#include <pthread.h>

#include "client/fetch.h"
#include "http/crew.h"
#include "registry/core/registry.h"

/* Each kind has its own bounds, so that files never hold up pages. */
enum errand_kind { ERRAND_PAGE, ERRAND_FILE, ERRAND_PIECE, ERRAND_KINDS };

struct errand;

struct errand_order {
    enum errand_kind kind;
    const char *key; /* equal for the same work */
    bool (*run)(struct errand *errand);
    /* What `run` needs. */
    const char *upstream, *project;
    int64_t file;
    uint64_t first, end;
    bool is_sync, is_forced;
};

struct errand_orders LIST_OF(struct errand_order);
struct errand_list LIST_OF(struct errand *);

/* Of an errand that writes a temporary file, which others read meanwhile. */
struct progress {
    bool has_begun, is_whole, is_done;
    int fd;       /* the errand's own */
    int64_t size; /* of the upstream's whole file; -1 if that is not told */
    uint64_t ready;
};

struct errand {
    struct errand_order order;
    struct op op;             /* for `run`, as an admin */
    int64_t remember_seconds; /* `run` sets it if its outcome is to hold that long */
    int64_t started;          /* by date_microseconds */

    /* The rest is private. */
    struct arena arena;
    struct error err;
    struct progress progress;
    struct errands *all;
    struct job job;
    pthread_cond_t moved;
    unsigned origin, holders;
    bool has_place;
    int64_t forget_at;
    struct errand *prev, *next;
};

/* The arena owns them. */
struct errands *errands_new(struct arena *arena);
/* Fails those that still wait on an upstream, and waits for all. `errands` is a struct errands. */
void errands_stop(void *errands);
struct fetcher *errands_fetcher(struct errands *errands);

int64_t errands_running(struct errands *errands, enum errand_kind kind);

/* Both hold it for as long as the op's arena lasts. The first gives NULL if there is none. */
struct errand *errand_find(struct op *op, const char *key);
/* Waits until `deadline`, by date_milliseconds, if too many are under way. */
MUST_CHECK bool errand_join(struct op *op, struct errand_order order, int64_t deadline,
                            struct errand **errand);
/* Runs them side by side, until then at the most, and gives those that could be joined. */
struct errand_list errand_run_all(struct op op, struct errand_orders orders, int64_t deadline);
/* Fails on a replica, and marks the op for the writer. */
MUST_CHECK bool errand_check_writer(struct op *op);
/* Starts it if there is room, and leaves it to itself. */
void errand_send(const struct op *op, struct errand_order order);
/* False if it has failed, or is not done by then. */
MUST_CHECK bool errand_await(struct op *op, struct errand *errand, int64_t deadline);

/* Waits until it has begun and has that many bytes ready, or can have no more. */
struct progress errand_follow(struct errand *errand, uint64_t bytes, int64_t deadline);
/* For `run`. A whole file leaves its place to another errand. */
void errand_report(struct errand *errand, struct progress progress);

/* Work that takes much memory is done by few at a time. A turn lasts as long as the arena. */
enum errand_turn { TURN_LONG_PAGE, TURN_LARGE_PAGE, TURN_INSPECTION, TURN_KINDS };
void errand_take_turn(struct errand *errand, enum errand_turn turn, struct arena *arena);

/* Files whose bytes were wrong once. */
void errands_distrust(struct errands *errands, int64_t file);
bool errands_distrusts(struct errands *errands, int64_t file);
