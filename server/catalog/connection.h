/* One SQLite connection with its prepared statements. Private to catalog/. */
#pragma once

#include <sqlite3.h>

#include "base/pairs.h"
#include "catalog/catalog.h"
#include "catalog/home.h"

/* What a catalog's connections share. */
struct source {
    struct home home;
    struct pairs queries; /* name and SQL */
    bool is_replica;      /* only read, and refused unless its schema is the current one */
    bool may_create;
    _Atomic bool is_damaged; /* SQLite has said so */
};

struct connection {
    sqlite3 *db;
    struct source *source;
    sqlite3_stmt **statements; /* one for each query, prepared on first use */
    int log_pages;             /* after its last commit */
    struct visibility visibility;
};

/* The named statements of db/queries/. */
struct pairs connection_load_queries(struct arena *arena);

/* Does nothing to one that is open. */
MUST_CHECK bool connection_open(struct connection *connection, struct source *source,
                                struct error *err);
void connection_close(struct connection *connection);

MUST_CHECK bool connection_execute(struct connection *connection, const char *sql,
                                   struct error *err);

/* NULL on failure. The connection keeps the statement. */
sqlite3_stmt *connection_statement(struct connection *connection, const char *name,
                                   struct error *err);

/* Runs a named query whose result is one number. */
MUST_CHECK bool connection_read_number(struct connection *connection, const char *query,
                                       int64_t *number, struct error *err);

/* Reports SQLite's last failure, and returns false. */
bool connection_fail(const struct connection *connection, struct error *err);

/* Brings the schema up to date, and refuses a newer one. A database without any is ERROR_GONE,
 * unless it may be created. */
MUST_CHECK bool connection_migrate(struct connection *connection, struct error *err);
/* Rewrites a database that cannot give free pages back, so that it can. */
MUST_CHECK bool connection_make_shrinkable(struct connection *connection, struct error *err);
