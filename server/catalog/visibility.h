/* What one transaction sees of the catalog. */
#pragma once

#include "base/text.h"

/* Where a build's bytes are. The numbers are stored. */
enum keeping {
    KEEPING_HOSTED,
    KEEPING_SYNCED, /* an upstream's, like all that follow, and never evicted */
    KEEPING_CACHED,
    KEEPING_LINKED, /* inspected, and left where it is */
    KEEPING_EVICTED,
    KEEPING_UNFETCHED,
    KEEPING_UNHASHED, /* unfetched, and listed without a hash */
};

/* A download of it needs no fetch. */
static inline bool keeping_is_ready(enum keeping keeping)
{
    return keeping <= KEEPING_LINKED;
}

/* All zeros sees all that is released. The lists are of projects, by name. */
struct sight {
    bool hides_private;      /* the files of upstreams that need a token */
    const char *reach;       /* or only those of projects outside this glob; or NULL */
    enum keeping hides_from; /* this and all that follow it */
    struct strings hidden;   /* as if there were no such projects */
    const char *stage;       /* whose builds are listed too; or NULL */
    struct strings staged;   /* that have builds there */
    struct strings claimed;  /* those of them that promotion will take from their upstream */
};

bool sight_hides(const struct sight *sight, const char *project);
/* Does it hide what a private upstream has of that project? */
bool sight_hides_upstream(const struct sight *sight, const char *project);
bool sight_claims(const struct sight *sight, const char *project);
/* `stage` is NULL for what is released. */
bool sight_sees(const struct sight *sight, enum keeping keeping, const char *project,
                const char *stage);
/* Makes a project's stamp, or with "" the overall one, differ wherever what is seen differs. */
int64_t sight_stamp(const struct sight *sight, const char *project, int64_t stamp);
