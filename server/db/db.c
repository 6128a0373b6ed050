#include "db/db.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "db/session.h"

enum { MAX_PARAMS = 40, MAX_STATEMENTS = 256 };

struct connection {
    PGconn *pg;
    const char *prepared[MAX_STATEMENTS];
    size_t prepared_count;
    bool is_spent; /* its server has become a standby */
    struct connection *next;
};

struct db_pool {
    const char *uri;
    pthread_mutex_t lock;
    struct connection *idle;
    _Atomic int64_t witnessed; /* a version, or -1 */
    db_greeter *greet;         /* or NULL */
    const void *greet_argument;
};

static void disconnect(struct connection *connection)
{
    PQfinish(connection->pg);
    free(connection);
}

static struct connection *take_idle(struct db_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct connection *connection = pool->idle;
    if (connection)
        pool->idle = connection->next;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

static void close_pool(void *pool)
{
    for (struct connection *connection; (connection = take_idle(pool));)
        disconnect(connection);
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

void db_pool_on_connect(struct db_pool *pool, db_greeter *greet, const void *argument)
{
    pool->greet = greet;
    pool->greet_argument = argument;
}

static bool unavailable(const PGconn *pg, struct error *err)
{
    log_event(LOG_ERROR, "database_unavailable", log_text("cause", PQerrorMessage(pg)));
    return fail(err, ERR_UNAVAILABLE, "the database cannot be reached");
}

static bool explain(const PGconn *pg, const PGresult *result, struct error *err)
{
    static const struct {
        const char *state;
        enum error_code code;
        const char *detail; /* NULL where sql/ words it */
    } states[] = {
        {"TN001", ERR_NOT_FOUND},
        {"TN002", ERR_ALREADY_EXISTS},
        {"TN003", ERR_NOT_EMPTY},
        {"TN004", ERR_VERSION_NOT_FOUND},
        {"TN005", ERR_STALE},
        {"TN006", ERR_LAST_ADMIN},
        {"TN007", ERR_UPLOAD_GONE},
        {"TN008", ERR_LOCKED},
        {"TN009", ERR_LOCK_LOST},
        {"TN010", ERR_KEY_REUSED},
        {"TN011", ERR_INVALID_REQUEST},
        {"TN012", ERR_VERSION_EXPIRED},
        {"TN020", ERR_UNAVAILABLE},
        {"55P03", ERR_BUSY, "another change has held a lock for too long; try again"},
        {"23505", ERR_STALE, "another request took the same name or key; try again"},
        {"40", ERR_STALE, "the request ran into another; try again"},
        {"53100", ERR_STORAGE_FULL, "the database's disk is full"},
        {"53", ERR_UNAVAILABLE, "the database is out of resources"},
        {"57", ERR_UNAVAILABLE, "the database stopped the request"},
        {"25006", ERR_UNAVAILABLE, "the database is read-only"},
    };
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);

    if (!state || PQstatus(pg) != CONNECTION_OK)
        return unavailable(pg, err);
    for (size_t i = 0; i < COUNT_OF(states); i++)
        if (bytes_start_with(bytes_of_text(state), states[i].state))
            return fail(err, states[i].code, "%s", states[i].detail ? states[i].detail : message);
    return fail(err, ERR_INTERNAL, "the database said: %s (%s)", message, state);
}

static void clear_result(void *result)
{
    PQclear(result);
}

static bool check(struct db *db, PGresult *result, struct error *err)
{
    ExecStatusType status = PQresultStatus(result);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    arena_defer(db->arena, clear_result, result);
    db->connection->is_spent |= state && strcmp(state, "25006") == 0;
    return status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK ||
           explain(db->connection->pg, result, err);
}

/* An idle connection has nothing to say, unless it is the server's farewell. */
static bool has_ended(const struct connection *connection)
{
    return poll(&(struct pollfd){.fd = PQsocket(connection->pg), .events = POLLIN}, 1, 0) != 0;
}

static bool check_history(struct db *db, struct error *err)
{
    int64_t witnessed = db->pool->witnessed;
    struct row row;

    if (witnessed < 0)
        return true;
    if (!db_query_row(db, "SELECT confirm_history($1)", PARAMS(param_bigint(witnessed)), &row, err))
        return false;
    if (row_boolean(&row))
        return true;
    log_event(LOG_ERROR, "failed",
              log_text("cause", "the database has gone back in time; if it has been restored, or "
                                "has lost commits in a failover, run tarnd new-epoch"));
    _exit(EXIT_FAILURE);
}

static bool start_session(struct db *db, struct error *err)
{
    if (!check(db, PQexec(db->connection->pg, session_setup), err) || !check_history(db, err))
        return false;
    if (db->pool->greet)
        db->pool->greet(db, db->pool->greet_argument);
    return true;
}

static bool open_connection(struct db *db, struct error *err)
{
    /*
     * What follows dbname overrides the URI; what precedes it is a default. These find the primary
     * among several hosts, and notice within half a minute that a host has vanished.
     */
    const char *const settings[][2] = {
        {"connect_timeout", "5"},      {"target_session_attrs", "read-write"},
        {"keepalives_idle", "10"},     {"keepalives_interval", "5"},
        {"tcp_user_timeout", "25000"}, {"fallback_application_name", "tarnd"},
        {"dbname", db->pool->uri},     {"client_encoding", "UTF8"}};
    const char *keys[COUNT_OF(settings) + 1] = {0}, *values[COUNT_OF(settings) + 1] = {0};

    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        keys[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    db->connection = or_abort(calloc(1, sizeof(struct connection)));

    PGconn *pg = db->connection->pg = or_abort(PQconnectdbParams(keys, values, true));
    if (PQstatus(pg) == CONNECTION_OK ? start_session(db, err) : unavailable(pg, err))
        return true;
    disconnect(db->connection);
    db->connection = NULL;
    return false;
}

bool db_connect(struct db *db, struct error *err)
{
    if (db->connection)
        return true;
    while ((db->connection = take_idle(db->pool)) && has_ended(db->connection))
        disconnect(db->connection);
    return db->connection || open_connection(db, err);
}

void db_release(struct db *db)
{
    struct connection *connection = db->connection;

    if (!connection)
        return;
    db_rollback(db);
    db->connection = NULL;
    if (connection->is_spent || PQtransactionStatus(connection->pg) != PQTRANS_IDLE) {
        disconnect(connection);
        return;
    }
    pthread_mutex_lock(&db->pool->lock);
    connection->next = db->pool->idle;
    db->pool->idle = connection;
    pthread_mutex_unlock(&db->pool->lock);
}

static bool prepare(struct db *db, const char *name, const char *sql, int count, const Oid *types,
                    struct error *err)
{
    struct connection *connection = db->connection;

    for (size_t i = 0; i < connection->prepared_count; i++)
        if (connection->prepared[i] == sql)
            return true;
    if (connection->prepared_count == MAX_STATEMENTS)
        return fail(err, ERR_INTERNAL, "too many prepared statements");
    if (!check(db, PQprepare(connection->pg, name, sql, count, types), err))
        return false;
    connection->prepared[connection->prepared_count++] = sql;
    return true;
}

bool db_query(struct db *db, const char *sql, const struct param *params, struct row *rows,
              struct error *err)
{
    Oid types[MAX_PARAMS];
    const char *values[MAX_PARAMS];
    int sizes[MAX_PARAMS], binary[MAX_PARAMS], count = 0;
    char name[32];

    for (; params[count].type; count++) {
        struct bytes bytes = param_bytes(&params[count]);

        if (count == MAX_PARAMS)
            return fail(err, ERR_INTERNAL, "too many parameters");
        types[count] = params[count].type;
        values[count] = params[count].null ? NULL : (const char *)bytes.data;
        sizes[count] = (int)bytes.size;
        binary[count] = true;
    }
    snprintf(name, sizeof(name), "%p", (const void *)sql);
    if (!db_connect(db, err) || !prepare(db, name, sql, count, types, err))
        return false;

    PGresult *result = PQexecPrepared(db->connection->pg, name, count, values, sizes, binary, true);
    if (rows)
        *rows = (struct row){result, .index = -1};
    return check(db, result, err);
}

bool db_query_row(struct db *db, const char *sql, const struct param *params, struct row *row,
                  struct error *err)
{
    return db_query(db, sql, params, row, err) &&
           (row_next(row) || fail(err, ERR_INTERNAL, "no row came of: %s", sql));
}

bool db_script(struct db *db, const char *sql, struct error *err)
{
    return db_connect(db, err) && check(db, PQexec(db->connection->pg, sql), err);
}

bool db_begin(struct db *db, struct error *err)
{
    return db_script(db, "BEGIN", err);
}

bool db_commit(struct db *db, struct error *err)
{
    if (db_script(db, "COMMIT", err))
        return true;
    db_doubt_commit(db, err);
    return false;
}

void db_rollback(struct db *db)
{
    PGconn *pg = db->connection ? db->connection->pg : NULL;

    if (PQstatus(pg) == CONNECTION_OK && PQtransactionStatus(pg) != PQTRANS_IDLE)
        PQclear(PQexec(pg, "ROLLBACK"));
}

bool db_exclude_daemons(struct db *db, struct error *err)
{
    struct row row;

    return db_query_row(db, "SELECT pg_try_advisory_xact_lock(" PRESENCE_LOCK ")", NO_PARAMS, &row,
                        err) &&
           (row_boolean(&row) ||
            fail(err, ERR_INVALID_REQUEST, "a daemon is using this database; stop them all first"));
}

void db_doubt_commit(const struct db *db, struct error *err)
{
    if (db->connection && PQstatus(db->connection->pg) != CONNECTION_OK)
        error_set(err, ERR_COMMIT_UNKNOWN,
                  "the database went away, and the change may or may not have been made; "
                  "repeat the request under the same Idempotency-Key, or look at the history");
}
