/* The marker in the store, which names the one database that may delete from it. */
#ifndef TARN_MAINTAIN_MARKER_H
#define TARN_MAINTAIN_MARKER_H

#include "db/db.h"
#include "metadata/recovery.h"
#include "store/store.h"

/* sql/functions/recovery.sql has the rules. */
enum standing { STANDING_WAITING, STANDING_OWNER, STANDING_FOREIGN };

/* Judges the marker and, for an owner whose time has come, moves it on. `every` is in seconds. */
MUST_USE bool marker_keep(struct db *db, struct arena *arena, const struct store *store,
                          int32_t every, enum standing *standing, struct error *err);

/*
 * Makes this database the owner, in a new epoch. It first waits for the marker to have stood still,
 * and refuses if a daemon is using this database or the marker moves.
 */
MUST_USE bool marker_begin_epoch(struct db *db, struct arena *arena, const struct store *store,
                                 struct epoch *epoch, struct error *err);

#endif
