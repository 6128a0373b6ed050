/* A pool of connections to PostgreSQL, and transactions. The statements are in metadata/. */
#ifndef TARN_DB_DB_H
#define TARN_DB_DB_H

#include "base/arena.h"
#include "base/error.h"
#include "db/build.h"
#include "db/statement.h"

/* Safe on any thread. It holds no more connections than there were threads using it at once. */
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
/* A number that changes with a restart or a failover, before any statement runs on the new server.
 */
int64_t db_pool_server(const struct db_pool *pool);

/*
 * A session: one thread's use of the pool. It starts as `{pool}`, takes a connection at its first
 * statement, and must be released.
 */
struct db {
    struct db_pool *pool;
    struct db_connection *connection;
    bool is_looking_up; /* see db/lookups.h */
};

/* Embed it in a struct that has what `greet` needs. */
struct db_greeter {
    void (*greet)(const struct db_greeter *greeter, struct db *db);
};

/* Has each new connection greeted before it is used. Call it before threads share the pool. */
void db_pool_on_connect(struct db_pool *pool, const struct db_greeter *greeter);

MUST_USE bool db_connect(struct db *db, struct error *err);
/* Rolls back any open transaction and returns the connection. The session can be used again. */
void db_release(struct db *db);
/* Closes the connection, which ends any transaction and frees every lock. */
void db_disconnect(struct db *db);
/* Whether the connection that the session has leads through a pooler. */
bool db_is_pooled(const struct db *db);
/* Fails unless the server answers. */
MUST_USE bool db_ping(struct db *db, struct error *err);

MUST_USE bool db_begin(struct db *db, struct error *err);
/* Begins a transaction whose statements all see one snapshot. */
MUST_USE bool db_begin_snapshot(struct db *db, struct error *err);
/*
 * Keeps to one session of the server until db_rollback, for temporary tables. Behind a pooler that
 * takes a transaction, so change nothing meanwhile that should last.
 */
MUST_USE bool db_pin_session(struct db *db, struct error *err);
/* If the connection is lost, the error is ERR_COMMIT_UNKNOWN. */
MUST_USE bool db_commit(struct db *db, struct error *err);
/* For work that can simply be done again, so that a lost connection is only ERR_UNAVAILABLE. */
MUST_USE bool db_commit_repeatable(struct db *db, struct error *err);
/* Ends any open transaction, and keeps the connection. */
void db_rollback(struct db *db);
bool db_is_in_transaction(const struct db *db);
/*
 * After a failed statement that would have committed: turns the error into ERR_COMMIT_UNKNOWN if
 * the connection was lost, since the commit may have landed all the same.
 */
void db_doubt_commit(const struct db *db, struct error *err);
/* Fails if any other daemon is there. Keeps new sessions out until the transaction ends. */
MUST_USE bool db_exclude_daemons(struct db *db, struct error *err);
/*
 * Why a newer daemon needs this one to stop. NULL if none does, or if the database is away. Behind
 * a pooler, others know that this daemon runs only as long as it keeps asking.
 */
const char *db_reason_to_stop(struct db *db);
/* Whether that last found another process starting, which may need locks for an upgrade. */
bool db_is_upgrade_near(const struct db_pool *pool);

struct destination;

/* For db/query.h, through which all else runs its statements. */
MUST_USE bool db_execute(struct db *db, const struct statement *statement,
                         const struct db_arg *args, struct destination *into, struct error *err);

#endif
