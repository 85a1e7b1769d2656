/* The SQLite database: a pool of connections, and transactions that each borrow one. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "catalog/visibility.h"

struct catalog;

/* An urgent write frees room or shuts a door. It may use the room that is kept for a full disk. */
enum txn_mode { TXN_READ, TXN_WRITE, TXN_URGENT };

/* A draft is a copy on its way into or out of a backup. It exists, and keeps no room. */
enum catalog_use { CATALOG_EXISTING, CATALOG_MAY_BE_NEW, CATALOG_DRAFT };

/* Results of queries go to the arena, and failures to the error. A thread has one at a time. */
struct txn {
    struct catalog *catalog;
    struct connection *connection;
    enum txn_mode mode;
    struct arena *arena;
    struct error *err;
};

#define AUTO_TXN ON_EXIT(txn_end)

/* To be called before any thread starts. */
void catalog_configure(void);

/* Migrates the database. One that should exist, but is missing or blank, is ERROR_GONE. In a
 * read-only folder it is only read. The arena owns the catalog. */
MUST_CHECK bool catalog_open(struct arena *arena, const char *path, enum catalog_use use,
                             struct catalog **catalog, struct error *err);

/* Opens a copy that another program keeps up to date. It is only read, and only open during a
 * transaction, since the other program needs it to itself for each update. While it is missing,
 * transactions fail as unavailable. */
struct catalog *catalog_open_replica(struct arena *arena, const char *path);

/* Both fail once its files have left their place. The second also fails once damage was seen. */
MUST_CHECK bool catalog_check_writable(struct catalog *catalog, struct error *err);
MUST_CHECK bool catalog_check_sound(struct catalog *catalog, struct error *err);

/* Starts the thread that the next two functions need. */
void catalog_watch(struct catalog *catalog);

/* Grows whenever the data may have changed: at once for a commit of this process, and within 10
 * milliseconds (a replica: 250) for another's, which closing a catalog waits out. Read it before
 * the transaction whose results are kept. */
uint64_t catalog_generation(struct catalog *catalog);

/* The same without waiting. False if the watch is behind, which a replica's never is. */
MUST_CHECK bool catalog_generation_at_once(struct catalog *catalog, uint64_t *generation);

/* The size of its log, whose pages will need as much room again in the database. */
uint64_t catalog_log_size(struct catalog *catalog);
/* Gives the room of deleted rows back to the disk, in steps that fit on a full one. */
MUST_CHECK bool catalog_shrink(struct catalog *catalog, struct error *err);
/* Rewrites one that was made by a release that could not do that. */
MUST_CHECK bool catalog_make_shrinkable(struct catalog *catalog, struct error *err);

MUST_CHECK bool txn_begin(struct txn *txn, struct catalog *catalog, enum txn_mode mode,
                          struct arena *arena, struct error *err);

/* It lasts until the transaction ends. */
void txn_set_visibility(struct txn *txn, struct visibility visibility);
struct visibility txn_visibility(const struct txn *txn);
/* Is it a private project, which the transaction does not see? */
bool txn_hides(const struct txn *txn, const char *project);

/* When this returns true, the change is durable, in the catalog that the next start will open. */
MUST_CHECK bool txn_commit(struct txn *txn);

/* Commits nothing but the time, which leaves the generation as it is. */
MUST_CHECK bool txn_commit_heartbeat(struct txn *txn);

/* Seconds since the last commit of either kind. */
MUST_CHECK bool txn_read_age(struct txn *txn, int64_t *seconds);

/* Rolls back unless committed. Harmless on a zeroed or ended transaction. */
void txn_end(struct txn *txn);
