#include "catalog/reservation.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/ticker.h"
#include "metadata/constants.h"
#include "metadata/recovery.h"

/* The next block is reserved this early, so that commits can go on while the store is away. */
enum { HEADROOM = VERSION_BLOCK / 2 };

struct reservation {
    struct db_greeter greeter;
    struct db_pool *pool;
    const struct store *store;
    bool is_failing; /* only the first of several failures in a row is logged */
};

/* Skips the blocks that a copy of this database, or a past that it has lost, has taken. */
static bool take_free_block(struct db *db, const struct store *store, int64_t block,
                            struct error *err)
{
    int64_t skipped_to;

    while (!store_reserve(store, block, err)) {
        if (err->code != ERR_ALREADY_WRITTEN)
            return false;
        block++;
    }
    if (!meta_use_block(db, block, &skipped_to, err))
        return false;
    if (skipped_to)
        log_event(LOG_WARNING, "versions_skipped", log_number("to", skipped_to),
                  log_text("cause", "the database has crashed, failed over, or been copied; if it "
                                    "has lost commits, stop the daemons and run tarnd new-epoch"));
    return true;
}

/* Reserves a block unless `headroom` versions are left. A failure can leave a transaction open. */
static bool reserve(struct db *db, const struct store *store, int64_t headroom, struct error *err)
{
    bool is_needed;
    int64_t block;

    if (!meta_block_to_reserve(db, headroom, &block, &is_needed, err))
        return false;
    if (!is_needed)
        return true;
    if (!db_begin(db, err) || !meta_lock_reservation(db, err))
        return false;
    /* Another session may have seen to it by the time that this one has the lock. */
    if (!meta_block_to_reserve(db, headroom, &block, &is_needed, err))
        return false;
    if (is_needed && !take_free_block(db, store, block, err))
        return false;
    return db_commit(db, err);
}

void reservation_restore(struct db *db, const struct store *store)
{
    struct error err;

    assert(!db_is_in_transaction(db));
    if (!reserve(db, store, 0, &err))
        db_rollback(db);
}

/* A crash or a failover ends every connection, so the first new one is in time for any commit. */
static void greet(const struct db_greeter *greeter, struct db *db)
{
    reservation_restore(db, CONTAINER_OF(greeter, const struct reservation, greeter)->store);
}

static int64_t reserve_ahead(const struct tick *tick)
{
    struct reservation *reservation = tick->argument;
    struct db db = {reservation->pool};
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
    int64_t lost;

    if (!meta_lost_version(db, &lost, err))
        return false;
    if (lost == 0)
        return true;
    return fail(err, ERR_INVALID_REQUEST,
                "the database has gone back in time, and has lost version %" PRId64 "; go back to "
                "a server that has it, or accept the loss by running tarnd new-epoch",
                lost);
}

bool reservation_start(struct arena *arena, struct db_pool *pool, const struct store *store,
                       struct error *err)
{
    struct reservation *reservation = ARENA_NEW(arena, struct reservation);
    struct db db = {pool};

    bool ok = check_nothing_is_lost(&db, err);
    if (ok)
        reservation_restore(&db, store);
    db_release(&db);
    if (!ok)
        return false;
    *reservation = (struct reservation){.greeter = {greet}, .pool = pool, .store = store};
    db_pool_on_connect(pool, &reservation->greeter);
    ticker_start(arena, "tarn-reserve", reserve_ahead, reservation);
    return true;
}
