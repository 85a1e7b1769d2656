/* Every build in a few dozen bytes, kept in memory for the operations that look at all of them: the
 * table, the list of builds, a match and a diagnosis. A server reads it at its start; after that,
 * only the projects that have changed are read again. */
#pragma once

#include <pthread.h>

#include "registry/core/snapshot.h"
#include "registry/search/profiles.h"

/* Profiles outlive their builds. Once the unused ones outnumber the rest by this many, the roster
 * starts afresh. */
enum { ROSTER_SPARE_PROFILES = 256 };

/* What a list shows as a build's status: its standing, unless that is stable and it is staged. */
enum { ROSTER_STAGED = STANDING_COUNT, ROSTER_STATUS_COUNT };

int roster_status_of(const struct entry *entry);
const char *roster_status_name(int status);

struct roster_row {
    int64_t id;
    uint64_t size;
    uint32_t profiles[TRAIT_COUNT];
    uint32_t built; /* as in 20180801; 0 if it is not known */
    uint8_t standing, status;
    bool is_wheel; /* and no variant, which the installer could not install */
};

/* A part in the project cache. */
struct roster_project {
    const char *name;
    bool has_wheels, has_gpu_builds; /* the latter counts extensions of torch too */
    struct torch_builds torches;     /* if it is torch */
    struct roster_row *items;        /* newest version first, then in the order of publication */
    size_t count;
};

struct roster_projects LIST_OF(struct roster_project); /* by name */

/* The projects that some readers see. */
struct roster_list {
    struct arena arena; /* holds their records */
    bool is_read;
    int64_t stamp;
    struct roster_projects projects;
    struct torch_builds torches;
};

struct roster {
    pthread_mutex_t lock;
    uint64_t reference_generation;
    struct roster_list lists[2];     /* for visitors, and for those who see what is private */
    struct roster_projects projects; /* of the list of whoever has it open */
    struct profiles profiles;
};

/* The arena owns it. */
struct roster *roster_new(struct arena *arena);

#define AUTO_ROSTER ON_EXIT(roster_close)

/* Locks the registry's roster, and makes it agree with the snapshot's transaction. Others wait
 * until it is closed, so pick rows, close it, and only then read their builds. */
MUST_CHECK bool roster_open(struct snapshot *snapshot, struct roster **roster);

/* Harmless on NULL, which it leaves. */
void roster_close(struct roster **roster);

/* NULL if it is not hosted. */
const struct roster_project *roster_find(const struct roster *roster, const char *name);

static inline const struct profile *roster_profile(const struct roster *roster,
                                                   const struct roster_row *row, int trait)
{
    return roster->profiles.traits[trait].items[row->profiles[trait]];
}
