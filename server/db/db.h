/* Statements on PostgreSQL, over a pool of connections. */
#ifndef TARN_DB_DB_H
#define TARN_DB_DB_H

#include "base/error.h"
#include "db/param.h"

/* Safe on any thread. It holds no more connections than there were threads using it at once. */
struct db_pool;

struct db_pool *db_pool_new(struct arena *arena, const char *uri);
/*
 * Notes that a version has been committed. If a new connection finds a database without it, or in
 * a later epoch, then what the daemon has cached is wrong, and the process exits. A loss is first
 * noted in the database, which keeps daemons from starting on it.
 */
void db_pool_witness(struct db_pool *pool, int64_t version);

/*
 * One thread's use of the pool. Starts as `{pool, arena}`, takes a connection at its first
 * statement, and must be released. Results live as long as `arena`.
 */
struct db {
    struct db_pool *pool;
    struct arena *arena;
    struct connection *connection;
};

typedef void db_greeter(struct db *db, const void *argument);

/* Has each new connection passed to `greet` first. Call it before threads share the pool. */
void db_pool_on_connect(struct db_pool *pool, db_greeter *greet, const void *argument);

/* Rolls back any open transaction and returns the connection. The session can be used again. */
void db_release(struct db *db);

/*
 * `sql` must be a string constant: it is prepared once on each connection, under its address.
 * Errors that sql/ raises keep their code and their message. `rows` may be NULL.
 */
MUST_USE bool db_query(struct db *db, const char *sql, const struct param *params, struct row *rows,
                       struct error *err);
/* For a statement that always gives a row. `row` is on it. */
MUST_USE bool db_query_row(struct db *db, const char *sql, const struct param *params,
                           struct row *row, struct error *err);
/* Any number of statements, without parameters or results. */
MUST_USE bool db_script(struct db *db, const char *sql, struct error *err);

MUST_USE bool db_connect(struct db *db, struct error *err);
MUST_USE bool db_begin(struct db *db, struct error *err);
MUST_USE bool db_commit(struct db *db, struct error *err);
/* Ends any open transaction, and keeps the connection. */
void db_rollback(struct db *db);
/* Fails if another session of a daemon is open, and keeps new ones out until the transaction ends.
 */
MUST_USE bool db_exclude_daemons(struct db *db, struct error *err);
/*
 * After a failed statement that would have committed: turns the error into ERR_COMMIT_UNKNOWN if
 * the connection was lost, since the commit may have landed all the same.
 */
void db_doubt_commit(const struct db *db, struct error *err);

#endif
