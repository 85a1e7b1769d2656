/* A walk over all stored files, a shard at a time, so that memory stays small. */
#pragma once

#include "blob/blob.h"
#include "catalog/file_rows.h"
#include "registry/core/registry.h"

/* How a walk tells of its work. */
struct report {
    void (*tell)(const char *line);
    size_t files;   /* that the catalog wants */
    size_t handled; /* copied, repaired or removed */
    size_t damaged, suspect;
    size_t left_out; /* of a backup, since they can be fetched again */
    uint64_t bytes;  /* of those handled */
};

struct shard {
    struct op op; /* with an arena that lasts for the visit */
    const char *name;
    const struct blob_store *store; /* the repository's */
    struct wanted_files wanted;
};

/* No transaction is open during a visit. */
MUST_CHECK bool inventory_walk(struct op *op, bool (*visit)(void *context, struct shard *shard),
                               void *context);

struct blob inventory_blob(const struct wanted_file *file);
bool inventory_wants(const struct shard *shard, const char *sha256);

/* Tells "VERDICT: HASH NAME (DAMAGE)". */
void inventory_tell(struct op *op, const struct report *report, const char *verdict,
                    const struct wanted_file *file, const char *damage);

struct copying {
    const struct blob_store *from; /* or NULL for the repository's own */
    const struct blob_store *to;
    bool verify; /* hash the copies that are there, rather than trust their size */
    struct report *report;
};

/* Copies the wanted files that `to` lacks. A damaged one is told and counted, and is no failure. */
MUST_CHECK bool inventory_copy(struct op *op, struct copying copying);
/* The same for one. `copy` is what `to` has under its name, or NULL. */
MUST_CHECK bool inventory_copy_file(const struct copying *copying, struct shard *shard,
                                    const struct wanted_file *file, const struct blob *copy);
