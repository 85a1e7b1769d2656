/* What one transaction sees of the catalog. */
#pragma once

#include "base/text.h"

/* Where a build's bytes are. The numbers are stored. */
enum storage_state {
    STORAGE_HOSTED,
    STORAGE_SYNCED, /* an upstream's, like all that follow, and never evicted */
    STORAGE_CACHED,
    STORAGE_LINKED, /* inspected, and left where it is */
    STORAGE_EVICTED,
    STORAGE_UNFETCHED,
    STORAGE_UNHASHED, /* unfetched, and listed without a hash */
};

/* A download of it needs no fetch. */
static inline bool storage_is_ready(enum storage_state storage)
{
    return storage <= STORAGE_LINKED;
}

/* All zeros sees all that is released. The lists are of projects, by name. */
struct visibility {
    bool hides_private;            /* the files of upstreams that need a token */
    const char *reach;             /* or only those of projects outside this glob; or NULL */
    enum storage_state hides_from; /* this and all that follow it */
    struct strings hidden;         /* as if there were no such projects */
    const char *stage;             /* whose builds are listed too; or NULL */
    struct strings staged;         /* that have builds there */
    struct strings claimed;        /* those of them that promotion will take from their upstream */
};

bool visibility_hides(const struct visibility *visibility, const char *project);
/* Does it hide what a private upstream has of that project? */
bool visibility_hides_upstream(const struct visibility *visibility, const char *project);
bool visibility_claims(const struct visibility *visibility, const char *project);
/* `stage` is NULL for what is released. */
bool visibility_sees(const struct visibility *visibility, enum storage_state storage,
                     const char *project, const char *stage);
/* Makes a project's stamp, or with "" the overall one, differ wherever what is seen differs. */
int64_t visibility_stamp(const struct visibility *visibility, const char *project, int64_t stamp);
