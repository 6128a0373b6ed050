/*
 * Gives the database this build's tables and functions, in one transaction. Any number of daemons
 * may try at once. docs/upgrading.md has the rules as an operator sees them.
 *
 * No statement of a daemon runs against tables or functions that it is not known to work with. So
 * an upgrade runs either alone, or beside daemons that the new build admits (db/build.h), and a
 * daemon never installs over a newer one. db/presence.h has the locks that make this hold.
 */
#ifndef TARN_DB_UPGRADE_H
#define TARN_DB_UPGRADE_H

#include "db/db.h"

/* Becomes a function of this name, which gives the value. A list ends with a NULL name. */
struct sql_constant {
    const char *name;
    int32_t value;
};

/*
 * Call one of these two before any other session uses the pool. Once it succeeds, the pool is tied
 * to this build (db_pool_set_build). If it fails, the upgrade has been made whole or not at all.
 */

/* Never disturbs a running daemon: if an upgrade is due and one is there, it fails. */
MUST_USE bool db_upgrade(struct db *db, const struct sql_constant *constants, struct error *err);
/* Asks daemons that are too old to stop, and waits up to `timeout` microseconds for them. */
MUST_USE bool db_upgrade_among_daemons(struct db *db, const struct sql_constant *constants,
                                       int64_t timeout, struct error *err);

MUST_USE bool db_has_catalog(struct db *db, bool *has_catalog, struct error *err);

#endif
