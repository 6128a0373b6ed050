#include "db/db.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "db/execute.h"
#include "db/session.h"

struct db_pool {
    const char *uri;
    pthread_mutex_t lock;
    struct db_connection *idle;
    _Atomic int64_t witnessed;        /* a version, or -1 */
    const struct db_greeter *greeter; /* or NULL */
};

static struct db_connection *take_idle(struct db_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct db_connection *connection = pool->idle;
    if (connection)
        pool->idle = connection->next_idle;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

static void close_pool(void *pool)
{
    for (struct db_connection *connection; (connection = take_idle(pool));)
        db_connection_close(connection);
}

struct db_pool *db_pool_new(struct arena *arena, const char *uri)
{
    struct db_pool *pool = ARENA_NEW(arena, struct db_pool);

    pool->uri = uri;
    pool->witnessed = -1;
    pthread_mutex_init(&pool->lock, NULL);
    arena_defer(arena, close_pool, pool);
    return pool;
}

void db_pool_witness(struct db_pool *pool, int64_t version)
{
    for (int64_t known = pool->witnessed; known < version;)
        if (atomic_compare_exchange_weak(&pool->witnessed, &known, version))
            break;
}

void db_pool_on_connect(struct db_pool *pool, const struct db_greeter *greeter)
{
    pool->greeter = greeter;
}

VALUE_QUERY(confirm_history, BOOLEAN, "SELECT confirm_history($witnessed)");

static bool check_history(struct db_connection *connection, int64_t witnessed, struct error *err)
{
    bool is_confirmed = false;

    if (witnessed < 0)
        return true;
    if (!execute_statement(connection, &confirm_history, ARGS(arg_integer("witnessed", witnessed)),
                           &(struct destination){.rows = &is_confirmed}, err))
        return false;
    if (is_confirmed)
        return true;
    log_event(LOG_ERROR, "failed",
              log_text("cause", "the database has gone back in time; if it has been restored, or "
                                "has lost commits in a failover, run tarnd new-epoch"));
    _exit(EXIT_FAILURE);
}

static bool connect_anew(struct db *db, struct error *err)
{
    const struct db_greeter *greeter = db->pool->greeter;
    struct db_connection *connection;

    if (!db_connection_open(db->pool->uri, &connection, err))
        return false;
    if (!check_history(connection, db->pool->witnessed, err)) {
        db_connection_close(connection);
        return false;
    }
    db->connection = connection;
    if (greeter)
        greeter->greet(greeter, db);
    return true;
}

bool db_connect(struct db *db, struct error *err)
{
    if (db->connection)
        return true;
    while ((db->connection = take_idle(db->pool)) && db_connection_has_ended(db->connection))
        db_connection_close(db->connection);
    return db->connection || connect_anew(db, err);
}

void db_release(struct db *db)
{
    struct db_connection *connection = db->connection;

    if (!connection)
        return;
    db_rollback(db);
    db->connection = NULL;
    if (connection->is_spent || PQtransactionStatus(connection->pg) != PQTRANS_IDLE) {
        db_connection_close(connection);
        return;
    }
    pthread_mutex_lock(&db->pool->lock);
    connection->next_idle = db->pool->idle;
    db->pool->idle = connection;
    pthread_mutex_unlock(&db->pool->lock);
}

static bool command(struct db *db, const char *sql, struct error *err)
{
    return db_connect(db, err) && db_connection_script(db->connection, sql, err);
}

bool db_ping(struct db *db, struct error *err)
{
    return command(db, "SELECT", err);
}

bool db_begin(struct db *db, struct error *err)
{
    return command(db, "BEGIN", err);
}

bool db_commit_repeatable(struct db *db, struct error *err)
{
    return command(db, "COMMIT", err);
}

bool db_commit(struct db *db, struct error *err)
{
    if (db_commit_repeatable(db, err))
        return true;
    db_doubt_commit(db, err);
    return false;
}

bool db_is_in_transaction(const struct db *db)
{
    PGconn *pg = db->connection ? db->connection->pg : NULL;

    return PQstatus(pg) == CONNECTION_OK && PQtransactionStatus(pg) != PQTRANS_IDLE;
}

void db_rollback(struct db *db)
{
    if (db_is_in_transaction(db))
        PQclear(PQexec(db->connection->pg, "ROLLBACK"));
}

void db_doubt_commit(const struct db *db, struct error *err)
{
    if (db->connection && PQstatus(db->connection->pg) != CONNECTION_OK)
        error_set(err, ERR_COMMIT_UNKNOWN,
                  "the database went away, and the change may or may not have been made; "
                  "repeat the request under the same Idempotency-Key, or look at the history");
}

VALUE_QUERY(exclude_daemons, BOOLEAN, "SELECT pg_try_advisory_xact_lock(" PRESENCE_LOCK ")");

bool db_exclude_daemons(struct db *db, struct error *err)
{
    bool is_alone = false;

    if (!db_connect(db, err))
        return false;
    if (!execute_statement(db->connection, &exclude_daemons, NO_ARGS,
                           &(struct destination){.rows = &is_alone}, err))
        return false;
    return is_alone ||
           fail(err, ERR_INVALID_REQUEST, "a daemon is using this database; stop them all first");
}
