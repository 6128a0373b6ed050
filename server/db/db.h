/* Sessions with PostgreSQL, and transactions. The statements are in metadata/. */
#ifndef TARN_DB_DB_H
#define TARN_DB_DB_H

#include "db/pool.h"
#include "db/statement.h"

/*
 * A session: one thread's use of the pool. It starts as `{pool}`, takes a connection at its first
 * statement, and must be released.
 */
struct db {
    struct db_pool *pool;
    struct db_connection *connection;
    bool is_looking_up; /* see db/lookups.h */
};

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
MUST_USE bool db_begin_read_only(struct db *db, struct error *err);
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

struct destination;

/* For db/query.h, through which all else runs its statements. */
MUST_USE bool db_execute(struct db *db, const struct statement *statement,
                         const struct db_arg *args, struct destination *into, struct error *err);

#endif
