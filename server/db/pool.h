/* A pool of connections, each of which has been checked to lead to the database that it should. */
#ifndef TARN_DB_POOL_H
#define TARN_DB_POOL_H

#include "base/arena.h"
#include "base/error.h"
#include "db/build.h"

struct db;
struct db_connection;

/* Safe on any thread. It holds no more connections than have been in use at once. */
struct db_pool;

/* The URI may lead through a pooler, so nothing may be left in a session (db/exchange.h). */
struct db_pool *db_pool_new(struct arena *arena, const char *uri);
/*
 * For reading from a standby. It is never tied to a build. A server that cannot be reached, or is
 * silent for five seconds, gives ERR_UNAVAILABLE with libpq's words, and nothing is logged.
 */
struct db_pool *db_pool_new_for_standby(struct arena *arena, const char *uri);
/*
 * Ties the pool to a build, whose texts must last. Each connection then joins the other daemons'
 * (db/presence.h), and is used only if the database admits that build. If a newer one has shut it
 * out, connecting fails. If an older or a different one is installed, the process exits.
 * Call it while no session has a connection.
 */
void db_pool_set_build(struct db_pool *pool, const struct build *build);
/*
 * Notes that a version has been committed. If a new connection finds a database without it, or in
 * a later epoch, then what the daemon has cached is wrong, and the process exits. A loss is first
 * noted in the database, which keeps daemons from starting on it.
 */
void db_pool_witness(struct db_pool *pool, int64_t version);
/* A number that changes with a restart or a failover, before a session uses the new server. */
int64_t db_pool_server(const struct db_pool *pool);
/* Whether the last poll found another process starting, which may need locks for an upgrade. */
bool db_is_upgrade_near(const struct db_pool *pool);

/* Embed it in a struct that has what `greet` needs. */
struct db_greeter {
    void (*greet)(const struct db_greeter *greeter, struct db *db);
};

/* Has each new connection greeted before it is used. Call it before threads share the pool. */
void db_pool_on_connect(struct db_pool *pool, const struct db_greeter *greeter);

/* The rest is for sessions (db/db.h). */

/* How often in a row a connection that a pooler has led elsewhere is replaced. */
enum { DB_MAX_REPLACEMENTS = 3 };

/* Where a connection waits while no thread has it. */
enum shelf {
    SHELF_IDLE,
    SHELF_READING, /* it is in a shared transaction: see db/shared_reads.h */
    SHELF_COUNT
};

/* NULL if the shelf is empty. */
struct db_connection *db_pool_take(struct db_pool *pool, enum shelf shelf);
/* A new connection. Greet it once a session has it. */
MUST_USE bool db_pool_open(struct db_pool *pool, struct db_connection **connection,
                           struct error *err);
void db_pool_greet(struct db_pool *pool, struct db *db);
/* It closes a connection that is not fit for the shelf. */
void db_pool_give_back(struct db_pool *pool, enum shelf shelf, struct db_connection *connection);
void db_pool_allow_shared_reads(struct db_pool *pool);
/* Whether they are allowed, and the pool is behind a pooler. */
bool db_pool_shares_reads(const struct db_pool *pool);
/* This process's id among the daemons. */
int64_t db_pool_own_id(const struct db_pool *pool);
/* Does the work of db_reason_to_stop. `connection` is NULL if none could be had. */
const char *db_pool_poll(struct db_pool *pool, struct db_connection *connection);

#endif
