#include "db/pool.h"

#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "db/execute.h"
#include "db/presence.h"
#include "db/session.h"

struct db_pool {
    const char *uri;
    bool is_to_standby;
    pthread_mutex_t lock;
    struct db_connection *shelves[SHELF_COUNT];
    bool allows_shared_reads;
    _Atomic int64_t witnessed;        /* the latest version seen committed, or -1 */
    const struct db_greeter *greeter; /* or NULL */
    struct participant self;          /* its version is NULL until the pool is tied to a build */
    atomic_bool is_shut_out;          /* a connection has found a build that does not admit it */
    atomic_bool is_upgrade_near;      /* as of the last poll */

    /* As the newest connection found them. */
    _Atomic int64_t server_start;
    atomic_bool is_behind_pooler;
};

static const char shut_out_cause[] =
    "a newer tarnd has upgraded the database, and this one cannot work with it";

static struct db_connection *take_any(struct db_pool *pool, enum shelf shelf)
{
    pthread_mutex_lock(&pool->lock);
    struct db_connection *connection = pool->shelves[shelf];
    if (connection)
        pool->shelves[shelf] = connection->next_idle;
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

static void close_idle(struct db_pool *pool)
{
    for (struct db_connection *connection; (connection = take_any(pool, SHELF_IDLE));)
        db_connection_close(connection);
}

/* It opens no connection for this, since a database that is away must not hold up an exit. */
static void close_pool(void *argument)
{
    struct db_pool *pool = argument;
    struct db_connection *connection = take_any(pool, SHELF_IDLE);

    if (!connection)
        return;
    if (!db_connection_has_ended(connection))
        presence_leave(connection, &pool->self);
    db_connection_close(connection);
    close_idle(pool);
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

struct db_pool *db_pool_new_for_standby(struct arena *arena, const char *uri)
{
    struct db_pool *pool = db_pool_new(arena, uri);

    pool->is_to_standby = true;
    return pool;
}

void db_pool_set_build(struct db_pool *pool, const struct build *build)
{
    close_idle(pool);
    pool->self.build = *build;
    random_fill(&pool->self.id, sizeof(pool->self.id));
}

void db_pool_witness(struct db_pool *pool, int64_t version)
{
    for (int64_t known = pool->witnessed; known < version;)
        if (atomic_compare_exchange_weak(&pool->witnessed, &known, version))
            break;
}

int64_t db_pool_server(const struct db_pool *pool)
{
    return pool->server_start;
}

void db_pool_on_connect(struct db_pool *pool, const struct db_greeter *greeter)
{
    pool->greeter = greeter;
}

void db_pool_greet(struct db_pool *pool, struct db *db)
{
    if (pool->greeter)
        pool->greeter->greet(pool->greeter, db);
}

/* For a database that is not the one this process has known. No request could do any good there. */
static _Noreturn void exit_failed(const char *cause)
{
    log_event(LOG_ERROR, "failed", log_text("cause", cause));
    _exit(EXIT_FAILURE);
}

static bool check_build(struct db_pool *pool, struct db_connection *connection, struct error *err)
{
    struct build installed;

    if (!pool->self.build.version)
        return true;
    if (!presence_join(connection, &pool->self, connection->arena, &installed, err))
        return false;
    if (build_admits(&installed, &pool->self.build))
        return presence_renew(connection, &pool->self, err);
    if (!build_is_newer(&installed, &pool->self.build))
        exit_failed("the database has the tables and functions of another build; if it has been "
                    "restored, or has lost commits in a failover, run tarnd new-epoch");
    pool->is_shut_out = true;
    return fail(err, ERR_UNAVAILABLE, "%s", shut_out_cause);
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
    if (!is_confirmed)
        exit_failed("the database has gone back in time; if it has been restored, or has lost "
                    "commits in a failover, run tarnd new-epoch");
    return true;
}

VALUE_QUERY(read_server_start, TIME, "SELECT pg_postmaster_start_time()");

static bool check_server(struct db_pool *pool, struct db_connection *connection, struct error *err)
{
    int64_t start;

    if (!execute_statement(connection, &read_server_start, NO_ARGS,
                           &(struct destination){.rows = &start}, err))
        return false;
    pool->server_start = start;
    pool->is_behind_pooler = connection->pooler != POOLER_NONE;
    return check_history(connection, pool->witnessed, err);
}

/* Behind a pooler, an upgrade may commit between the checks. Then they are made again. */
bool db_pool_open(struct db_pool *pool, struct db_connection **connection, struct error *err)
{
    for (int tries = 0;; tries++) {
        if (!session_open(pool->uri, pool->is_to_standby, connection, err))
            return false;
        if (check_build(pool, *connection, err) && check_server(pool, *connection, err))
            return true;

        bool is_turned_back = (*connection)->is_turned_back;
        db_connection_close(*connection);
        if (!is_turned_back || tries == DB_MAX_REPLACEMENTS)
            return false;
    }
}

struct db_connection *db_pool_take(struct db_pool *pool, enum shelf shelf)
{
    struct db_connection *connection;

    while ((connection = take_any(pool, shelf)) && db_connection_has_ended(connection))
        db_connection_close(connection);
    return connection;
}

void db_pool_give_back(struct db_pool *pool, enum shelf shelf, struct db_connection *connection)
{
    PGTransactionStatusType fitting = shelf == SHELF_IDLE ? PQTRANS_IDLE : PQTRANS_INTRANS;

    if (connection->is_spent || PQtransactionStatus(connection->pg) != fitting) {
        db_connection_close(connection);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    connection->next_idle = pool->shelves[shelf];
    pool->shelves[shelf] = connection;
    pthread_mutex_unlock(&pool->lock);
}

void db_pool_allow_shared_reads(struct db_pool *pool)
{
    pool->allows_shared_reads = true;
}

bool db_pool_shares_reads(const struct db_pool *pool)
{
    return pool->allows_shared_reads && pool->is_behind_pooler;
}

int64_t db_pool_own_id(const struct db_pool *pool)
{
    return pool->self.id;
}

const char *db_pool_poll(struct db_pool *pool, struct db_connection *connection)
{
    struct error ignored;
    struct upgrade_notice notice;

    assert(pool->self.build.version);
    if (!connection)
        return pool->is_shut_out ? shut_out_cause : NULL;
    if (!presence_poll(connection, &pool->self, &notice, &ignored))
        return NULL;
    pool->is_upgrade_near = notice.is_near;
    return notice.asks_to_stop ? "a newer tarnd is waiting to upgrade the database" : NULL;
}

bool db_is_upgrade_near(const struct db_pool *pool)
{
    return pool->is_upgrade_near;
}
