/* Fair shares of the server for reads that cost something. A queue runs a few at a time, takes
 * origins in turn, and bounds the memory of what is being received and sent. Each kind of read has
 * its own, so installers never wait behind searches, and downloads wait for neither. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* QUEUE_NONE bounds only memory, as does QUEUE_BUCKET for what is relayed from one. The others take
 * at most 12 of the catalog's 16 connections. */
enum fair_queue_kind { QUEUE_NONE, QUEUE_BUCKET, QUEUE_INDEX, QUEUE_SEARCH, QUEUE_KINDS };

struct fair_queue *fair_queue_new(struct arena *arena, enum fair_queue_kind kind);

/* Zeros are a ticket without a turn. */
struct fair_queue_ticket {
    struct fair_queue *queue;
    unsigned origin;
};

/* Waits for a turn. Fails as unavailable if too many wait, or for too long. */
MUST_CHECK bool fair_queue_enter(struct fair_queue_ticket *ticket, struct fair_queue *queue,
                                 unsigned origin, struct error *err);
void fair_queue_leave(struct fair_queue_ticket *ticket);

/* Counts that many bytes until the arena is released. Fails as unavailable if there is no room. */
MUST_CHECK bool fair_queue_hold(struct fair_queue *queue, unsigned origin, uint64_t bytes,
                                struct arena *arena, struct error *err);
