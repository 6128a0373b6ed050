/* Gives the database this build's tables and functions. Any number of daemons may try at once. */
#ifndef TARN_DB_UPGRADE_H
#define TARN_DB_UPGRADE_H

#include "db/db.h"

/* Becomes a function of this name, which gives the value. A list ends with a NULL name. */
struct sql_constant {
    const char *name;
    int32_t value;
};

MUST_USE bool db_upgrade(struct db *db, const struct sql_constant *constants, struct error *err);
MUST_USE bool db_has_catalog(struct db *db, bool *has_catalog, struct error *err);

#endif
