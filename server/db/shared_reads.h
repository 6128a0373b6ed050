/*
 * Behind a pooler, a transaction's opening (db/exchange.h) costs more than a short query does. So
 * each PLAIN_READ that is outside a transaction runs in a read-only one that is then left open for
 * the next, from whichever thread. Each statement still sees all that was committed before it.
 *
 * Such a transaction keeps a session from the pooler's other clients, and tables from an upgrade.
 * It therefore ends within a tenth of a second, unless one of its statements takes longer.
 */
#ifndef TARN_DB_SHARED_READS_H
#define TARN_DB_SHARED_READS_H

#include "db/db.h"

/* Lets the pool's sessions share transactions, until `arena` is freed. Call it before they start.
 */
void shared_reads_start(struct arena *arena, struct db_pool *pool);

/* For db/query.h. It is db_execute, in a shared transaction where that pays. */
MUST_USE bool shared_read(struct db *db, const struct statement *statement,
                          const struct db_arg *args, struct destination *into, struct error *err);

#endif
