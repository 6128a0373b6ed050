/*
 * The marker is an object in the store that names the one database which may delete from it. It
 * keeps a copy of the database, such as a restored backup, from deleting what the original needs.
 * sql/functions/recovery.sql has the database's side.
 *
 * Terms. A heartbeat is a random text that the owner writes into the marker at intervals. A
 * database owns the store while the marker has one of its own recent heartbeats. An epoch is the
 * time for which one database is the owner.
 *
 * Invariants:
 * - A heartbeat is committed in the database before it is written to the marker. So a failure in
 *   between never leaves the marker with a heartbeat that its owner does not know.
 * - Only the owner writes the marker, except to begin an epoch.
 * - A marker that cannot be parsed belongs to nobody.
 */
#ifndef TARN_MAINTAIN_MARKER_H
#define TARN_MAINTAIN_MARKER_H

#include "db/db.h"
#include "metadata/recovery.h"
#include "store/store.h"

enum standing {
    STANDING_WAITING, /* the marker is ours, but the database's server is new and may be a copy */
    STANDING_OWNER,
    STANDING_FOREIGN, /* the marker is another database's */
};

/*
 * Judges the marker. For the owner, it writes a new heartbeat if about `interval` seconds have
 * passed since the last. `db` must not be in a transaction.
 */
MUST_USE bool marker_refresh(struct db *db, struct arena *arena, const struct store *store,
                             int32_t interval, enum standing *standing, struct error *err);

/*
 * Makes this database the owner, in a new epoch. It first waits until the marker has had no
 * heartbeat for three intervals. It refuses if one comes, or if a daemon is using this database.
 */
MUST_USE bool marker_begin_epoch(struct db *db, struct arena *arena, const struct store *store,
                                 struct epoch *epoch, struct error *err);

#endif
