#include "db/db.h"

#include "db/exchange.h"
#include "db/execute.h"
#include "db/presence.h"

static bool connect_anew(struct db *db, struct error *err)
{
    struct db_connection *connection;

    if (!db_pool_open(db->pool, &connection, err))
        return false;
    db->connection = connection;
    db_pool_greet(db->pool, db);
    return db->connection || fail(err, ERR_UNAVAILABLE, "the database cannot be reached");
}

bool db_connect(struct db *db, struct error *err)
{
    if (!db->connection)
        db->connection = db_pool_take(db->pool, SHELF_IDLE);
    return db->connection || connect_anew(db, err);
}

void db_disconnect(struct db *db)
{
    if (db->connection)
        db_connection_close(db->connection);
    db->connection = NULL;
}

void db_release(struct db *db)
{
    if (!db->connection)
        return;
    db_rollback(db);
    db_pool_give_back(db->pool, SHELF_IDLE, db->connection);
    db->connection = NULL;
}

bool db_is_pooled(const struct db *db)
{
    return db->connection->pooler != POOLER_NONE;
}

/*
 * After a failure: whether there is a new connection to try again on. A failover or an upgrade
 * ends no connection to a pooler, so this is what has the database checked again.
 */
static bool replace_if_turned_back(struct db *db, int tries, struct error *err)
{
    if (!db->connection->is_turned_back)
        return false;
    db_disconnect(db);
    return tries < DB_MAX_REPLACEMENTS && connect_anew(db, err);
}

/* The gate costs a round trip, so a new transaction passes it only while it might close. */
static bool connect_past_gate(struct db *db, struct error *err)
{
    if (!db_connect(db, err))
        return false;
    if (!db_is_upgrade_near(db->pool) || db_is_in_transaction(db))
        return true;
    return presence_pass_gate(db->connection, err);
}

bool db_execute(struct db *db, const struct statement *statement, const struct db_arg *args,
                struct destination *into, struct error *err)
{
    if (!connect_past_gate(db, err))
        return false;
    for (int tries = 0; !execute_statement(db->connection, statement, args, into, err); tries++)
        if (!replace_if_turned_back(db, tries, err))
            return false;
    return true;
}

STATEMENT(ping, "SELECT");

bool db_ping(struct db *db, struct error *err)
{
    return db_execute(db, &ping, NO_ARGS, &(struct destination){0}, err);
}

static bool begin(struct db *db, const char *sql, struct error *err)
{
    if (!connect_past_gate(db, err))
        return false;
    for (int tries = 0; !exchange_begin(db->connection, sql, err); tries++) {
        db_rollback(db);
        if (!replace_if_turned_back(db, tries, err))
            return false;
    }
    return true;
}

bool db_begin(struct db *db, struct error *err)
{
    return begin(db, "BEGIN ISOLATION LEVEL READ COMMITTED", err);
}

bool db_begin_snapshot(struct db *db, struct error *err)
{
    return begin(db, "BEGIN ISOLATION LEVEL REPEATABLE READ", err);
}

bool db_begin_read_only(struct db *db, struct error *err)
{
    return begin(db, "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY", err);
}

bool db_pin_session(struct db *db, struct error *err)
{
    return db_connect(db, err) && (!db_is_pooled(db) || db_begin(db, err));
}

bool db_commit_repeatable(struct db *db, struct error *err)
{
    return db_connect(db, err) && exchange_script(db->connection, "COMMIT", err);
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
    struct error ignored;

    if (db_is_in_transaction(db))
        db->connection->is_spent |= !exchange_script(db->connection, "ROLLBACK", &ignored);
}

void db_doubt_commit(const struct db *db, struct error *err)
{
    if (db->connection && PQstatus(db->connection->pg) != CONNECTION_OK)
        error_set(err, ERR_COMMIT_UNKNOWN,
                  "the database went away, and the change may or may not have been made; "
                  "repeat the request under the same Idempotency-Key, or look at the history");
}

bool db_exclude_daemons(struct db *db, struct error *err)
{
    bool is_alone = false;

    if (!db_connect(db, err) ||
        !presence_try_exclude(db->connection, db_pool_own_id(db->pool), &is_alone, err))
        return false;
    if (!is_alone)
        return fail(err, ERR_INVALID_REQUEST,
                    "a daemon is using this database; stop them all first");
    return presence_turn_back_absent(db->connection, err);
}

const char *db_reason_to_stop(struct db *db)
{
    struct error ignored;

    return db_pool_poll(db->pool, db_connect(db, &ignored) ? db->connection : NULL);
}
