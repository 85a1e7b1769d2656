/* Which wheels hold the files that patches replace. Once a patch is stored, that is on record for
 * every wheel of its projects, whether it covers them or not, since their facts can change. */
#pragma once

#include "registry/core/judge_context.h"
#include "registry/files/locate.h"
#include "registry/files/upload.h"

/* No wheel is read, and no project is scanned, under the write lock. A transaction that needs that
 * fails and leaves its questions here; patch_targets_read_more answers them, and the transaction is
 * tried again. Start one zeroed. */
struct patch_search {
    struct strings targets;
    json_t *holds;                          /* by hash: the targets that the wheel holds */
    struct LIST_OF(struct location) unread; /* one that is being uploaded has only a descriptor */
    const struct advisory *doubted; /* it is yet to be seen whether its patch fits any build */
    bool fits;
    int rounds;
};

/* For a new build, whose bytes are at `fd`. */
MUST_CHECK bool patch_targets_index_build(struct judge_context *ctx, const struct build *build,
                                          int fd, struct patch_search *search);

/* For an advisory that is about to be saved. Fails if it covers builds, and none has its target. */
MUST_CHECK bool patch_targets_index_advisory(struct judge_context *ctx,
                                             const struct advisory *advisory,
                                             struct patch_search *search);

/* After a failure, outside the transaction. True if it is worth another try. */
MUST_CHECK bool patch_targets_read_more(struct op *op, struct patch_search *search);

/* upload_store, for a recorder that uses the search. */
MUST_CHECK bool patch_targets_store(struct upload *upload, upload_recorder *record, void *context,
                                    struct patch_search *search);
