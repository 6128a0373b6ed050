#include "db/shared_reads.h"

#include "base/clock.h"
#include "base/ticker.h"
#include "db/execute.h"

/* A transaction is used for this long, and may then be idle for as long again. */
#define SHARE_TIME (50 * MILLISECOND)

static bool join_transaction(struct db *reader, struct error *err)
{
    reader->connection = db_pool_take(reader->pool, SHELF_READING);
    if (reader->connection)
        return true;
    if (!db_begin_read_only(reader, err)) {
        db_release(reader);
        return false;
    }
    reader->connection->shared_until = clock_monotonic() + SHARE_TIME;
    return true;
}

/* It commits, since a rollback would look like a fault in the server's statistics. */
static void end_transaction(struct db *reader)
{
    struct error ignored;

    if (db_commit_repeatable(reader, &ignored))
        db_release(reader);
    else
        db_disconnect(reader);
}

static void leave_transaction(struct db *reader)
{
    if (clock_monotonic() < reader->connection->shared_until)
        db_pool_give_back(reader->pool, SHELF_READING, reader->connection);
    else
        end_transaction(reader);
}

bool shared_read(struct db *db, const struct statement *statement, const struct db_arg *args,
                 struct destination *into, struct error *err)
{
    struct db reader = {db->pool};

    if (!db_pool_shares_reads(db->pool) || db_is_in_transaction(db))
        return db_execute(db, statement, args, into, err);
    if (!join_transaction(&reader, err))
        return false;
    if (execute_statement(reader.connection, statement, args, into, err)) {
        leave_transaction(&reader);
        return true;
    }
    db_release(&reader);
    /* The transaction's session may have ended since it began. A lock is not waited for twice. */
    return err->code != ERR_BUSY && db_execute(db, statement, args, into, err);
}

/* It takes them all first, or it would never be done with those that threads give back. */
static int64_t end_expired(const struct tick *tick)
{
    struct db_pool *pool = tick->argument;
    struct db *readers = NULL;
    size_t count = 0;

    for (struct db_connection *connection; (connection = db_pool_take(pool, SHELF_READING));)
        *ARENA_PUSH(tick->scratch, readers, count) = (struct db){pool, connection};
    for (size_t i = 0; i < count; i++)
        leave_transaction(&readers[i]);
    return db_pool_shares_reads(pool) ? SHARE_TIME : SECOND;
}

static void end_all(void *pool)
{
    for (struct db_connection *connection; (connection = db_pool_take(pool, SHELF_READING));)
        end_transaction(&(struct db){pool, connection});
}

void shared_reads_start(struct arena *arena, struct db_pool *pool)
{
    db_pool_allow_shared_reads(pool);
    arena_defer(arena, end_all, pool);
    ticker_start(arena, "tarn-reads", end_expired, pool);
}
