/*
 * For a transaction that stays open during long work. Between the first two calls, each statement
 * is undone once it has given its rows, so that no table stays locked against an upgrade.
 */
#ifndef TARN_DB_LOOKUPS_H
#define TARN_DB_LOOKUPS_H

#include "db/db.h"

MUST_USE bool db_begin_lookups(struct db *db, struct error *err);
void db_end_lookups(struct db *db);

/* For db/query.h, after each statement. It does nothing outside those two calls. */
MUST_USE bool db_undo_lookup(struct db *db, struct error *err);

#endif
