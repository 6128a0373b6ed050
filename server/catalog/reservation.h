/*
 * Keeps versions reserved in the store ahead of the commits that will take them, so that none is
 * given out twice, even by a database that has lost commits in a failover.
 *
 * Terms:
 *   A *block* is VERSION_BLOCK consecutive versions. Reserving it writes a write-once object.
 *   The *ceiling* is the highest version that the database will commit.
 *
 * Invariants, of which sql/functions/versions.sql has the database's side:
 *   1. The ceiling is raised into a block only after the store has given that block.
 *   2. The store gives a block once, so no two databases, or pasts of one, share a version.
 *   3. A database that has crashed, been promoted or been copied has no ceiling of its own, and
 *      goes on in a new block.
 *   4. One session at a time reserves, under a lock that lasts to the end of its transaction.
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
