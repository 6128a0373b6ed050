/*
 * Gets an upgrade its locks beside daemons that keep working.
 *
 * Requests and migrations lock tables in different orders. For example, a request locks the view
 * `tables` and then waits for `relations`, which a migration has altered and whose view it replaces
 * next. The upgrade gives way in such a deadlock, and under steady load it would meet one at every
 * try. So it first closes the gate (db/presence.h), at which new transactions wait, and then tries
 * until those that were open have ended.
 *
 * That is soon, as long as no daemon keeps a table locked while it waits for a worker or a store.
 * Work that must do so does not start while db_is_upgrade_near.
 */
#ifndef TARN_DB_GATED_INSTALL_H
#define TARN_DB_GATED_INSTALL_H

#include "base/clock.h"
#include "db/install.h"

/* How long it goes on trying behind the closed gate. A request may wait ten seconds for a lock. */
#define GATE_TIME (2 * SECOND)

/* What an attempt to upgrade ran into. */
enum obstacle { OBSTACLE_NONE, OBSTACLE_OLDER_DAEMONS, OBSTACLE_OTHER_DAEMONS, OBSTACLE_LOCKS };

/*
 * Runs in the caller's transaction, whose commit opens the gate. After an obstacle the gate is
 * open, and the transaction is as it was.
 */
MUST_USE bool install_behind_gate(struct db *db, const struct installation *installation,
                                  enum obstacle *obstacle, struct error *err);

#endif
