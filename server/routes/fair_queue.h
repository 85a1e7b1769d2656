/* Fair shares of the server for reads that cost something. A lane runs a few at a time, takes
 * origins in turn, and bounds the memory of what is being received and sent. Each kind of read has
 * its own, so installers never wait behind searches, and downloads wait for neither. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* LANE_NONE bounds only memory, as does LANE_BUCKET for what is relayed from one. The others take
 * at most 12 of the catalog's 16 connections. */
enum lane_kind { LANE_NONE, LANE_BUCKET, LANE_INDEX, LANE_SEARCH, LANE_KINDS };

struct lane *lane_new(struct arena *arena, enum lane_kind kind);

/* Zeros are a ticket without a turn. */
struct lane_ticket {
    struct lane *lane;
    unsigned origin;
};

/* Waits for a turn. Fails as unavailable if too many wait, or for too long. */
MUST_CHECK bool lane_enter(struct lane_ticket *ticket, struct lane *lane, unsigned origin,
                           struct error *err);
void lane_leave(struct lane_ticket *ticket);

/* Counts that many bytes until the arena is released. Fails as unavailable if there is no room. */
MUST_CHECK bool lane_hold(struct lane *lane, unsigned origin, uint64_t bytes, struct arena *arena,
                          struct error *err);
