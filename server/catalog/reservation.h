/*
 * Keeps versions reserved in the store ahead of the commits that will take them, so that none is
 * given out twice after a failover. sql/functions/versions.sql has the rules.
 */
#ifndef TARN_CATALOG_RESERVATION_H
#define TARN_CATALOG_RESERVATION_H

#include "db/db.h"
#include "store/store.h"

/*
 * Refuses a database that is known to have lost commits. Otherwise it keeps versions reserved until
 * `arena` is freed. Call it before any other thread uses the pool.
 */
MUST_USE bool reservation_start(struct arena *arena, struct db_pool *pool,
                                const struct store *store, struct error *err);
/*
 * Reserves a block at once if the database has none that it can use. `db` must be outside a
 * transaction. After a failure, the thread that reservation_start made tries again and logs why.
 */
void reservation_restore(struct db *db, const struct store *store);

#endif
