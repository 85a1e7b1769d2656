/* Decides whether a view hands a wheel out. It first reads as little as settles that. */
#pragma once

#include "registry/core/judge_context.h"
#include "registry/upstream/fetch_jobs.h"

/* What a client asks for. The op's arena must last as long as it does. */
struct handout {
    struct op *op;
    struct selectors view;
    const char *key; /* or FILE_LINK_BEST_TWIN, until it is settled which that is */
    const char *filename;
    bool is_metadata;
    bool takes_bounds; /* see torch_pairing.h */
    bool is_for_lock;  /* the client takes this wheel's metadata for the whole release's */
    bool was_unread;   /* and is being downloaded, so ranges would save nothing */

    bool is_settled;
    const char *objection; /* why the view turns it away; or NULL */
    const char *metadata;  /* if that was asked for, and it is not turned away */
    const char *bounds;    /* a requirement to add to that; or NULL */

    /* The rest is private. */
    struct fetch_job *job;
    struct map ordered;
    bool has_torches;
};

/* Goes by what is known, and reads no wheel. */
MUST_CHECK bool handout_examine(struct handout *handout);

/* Reads until it is settled, or until the deadline by date_milliseconds. The reading goes on
 * between calls. */
MUST_CHECK bool handout_settle(struct handout *handout, int64_t deadline);
