#include "catalog/reservation.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/ticker.h"

/* Half a block: how many commits can be made while the store is away. */
#define HEADROOM 500000

struct reservation {
    struct db_pool *pool;
    const struct store *store;
    bool is_failing;
};

/* The block is -1 if none is needed. */
static bool find_block(struct db *db, int64_t headroom, int64_t *block, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT coalesce(block_to_reserve($1), -1)",
                      PARAMS(param_bigint(headroom)), &row, err))
        return false;
    *block = row_bigint(&row);
    return true;
}

/* A block that is taken belongs to a copy of this database, or to a past that it has lost. */
static bool take_free_block(struct db *db, const struct store *store, int64_t block,
                            struct error *err)
{
    struct row row;

    for (; !store_reserve(store, block, err); block++)
        if (err->code != ERR_ALREADY_WRITTEN)
            return false;
    if (!db_query_row(db, "SELECT use_block($1)", PARAMS(param_bigint(block)), &row, err))
        return false;
    if (!row_is_null(&row))
        log_event(LOG_WARNING, "versions_skipped", log_number("to", row_bigint(&row)),
                  log_text("cause", "the database has crashed, failed over, or been copied; if it "
                                    "has lost commits, stop the daemons and run tarnd new-epoch"));
    return true;
}

/* A failure can leave a transaction open. */
static bool reserve(struct db *db, const struct store *store, int64_t headroom, struct error *err)
{
    int64_t block;

    if (!find_block(db, headroom, &block, err))
        return false;
    if (block < 0)
        return true;
    /* Another session may have seen to it by the time that this one has the lock. */
    if (!db_script(db, "BEGIN; SELECT lock_reservation()", err) ||
        !find_block(db, headroom, &block, err))
        return false;
    if (block >= 0 && !take_free_block(db, store, block, err))
        return false;
    return db_commit(db, err);
}

void reservation_restore(struct db *db, const struct store *store)
{
    struct error err;

    if (!reserve(db, store, 0, &err))
        db_rollback(db);
}

/* A crash or a failover ends every connection, so the first new one is in time for any commit. */
static void greet(struct db *db, const void *store)
{
    reservation_restore(db, store);
}

static int64_t reserve_ahead(const struct tick *tick)
{
    struct reservation *reservation = tick->argument;
    struct db db = {reservation->pool, tick->scratch};
    struct error err;

    bool ok = reserve(&db, reservation->store, HEADROOM, &err);
    db_release(&db);
    if (!ok && !reservation->is_failing)
        log_event(LOG_WARNING, "reservation_failed", log_text("cause", err.detail));
    reservation->is_failing = !ok;
    return SECOND;
}

static bool check_nothing_is_lost(struct db *db, struct error *err)
{
    struct row row;

    if (!db_query_row(db, "SELECT lost_version FROM catalog", NO_PARAMS, &row, err))
        return false;
    return row_is_null(&row) ||
           fail(err, ERR_INVALID_REQUEST,
                "the database has gone back in time, and has lost version %" PRId64 "; go back to "
                "a server that has it, or accept the loss by running tarnd new-epoch",
                row_bigint(&row));
}

bool reservation_start(struct arena *arena, struct db_pool *pool, const struct store *store,
                       struct error *err)
{
    struct reservation *reservation = ARENA_NEW(arena, struct reservation);
    struct db db = {pool, arena};

    bool ok = check_nothing_is_lost(&db, err);
    if (ok)
        reservation_restore(&db, store);
    db_release(&db);
    if (!ok)
        return false;
    *reservation = (struct reservation){pool, store};
    db_pool_on_connect(pool, greet, store);
    ticker_start(arena, "tarn-reserve", reserve_ahead, reservation);
    return true;
}
