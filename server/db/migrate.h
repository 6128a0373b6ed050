/* Brings the database up to this build's schema. Any number of daemons may try at once. */
#ifndef TARN_DB_MIGRATE_H
#define TARN_DB_MIGRATE_H

#include "db/db.h"

MUST_USE bool db_migrate(struct db *db, struct error *err);

#endif
