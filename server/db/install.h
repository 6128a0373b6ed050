/* Applies the scripts of sql/ to a database. db/upgrade.h decides when, and in which way. */
#ifndef TARN_DB_INSTALL_H
#define TARN_DB_INSTALL_H

#include "db/db.h"

/* The migrations up to this one define functions of their own, and record no build. */
enum { LAST_MIGRATION_WITH_FUNCTIONS = 18 };

struct installation {
    struct build build;
    const char *constants; /* the SQL that defines them */
    size_t applied;        /* how many migrations the database has already */
};

/* Counts the migrations that a catalog has had. Fails if one differs from this build's. */
MUST_USE bool install_count_applied(struct db *db, size_t *applied, struct error *err);

/* These two run in the caller's transaction, and end by recording the build. */

/* Drops all functions, migrates, and creates them again. No daemon may be using the database. */
MUST_USE bool install_afresh(struct db *db, const struct installation *installation,
                             struct error *err);
/*
 * Migrates, and replaces the functions while older daemons go on calling them. It drops none, and
 * fails if a type or the parameters of a function would change.
 */
MUST_USE bool install_in_place(struct db *db, const struct installation *installation,
                               struct error *err);

#endif
