/* Notices when a newer daemon needs this process to stop using the database. */
#ifndef TARN_DB_UPGRADE_WATCH_H
#define TARN_DB_UPGRADE_WATCH_H

#include "db/db.h"

/*
 * Asks twice a second, on a thread of its own, until `arena` is freed. That thread calls `stop` at
 * most once, with the reason. The pool must be tied to a build.
 */
void upgrade_watch_start(struct arena *arena, struct db_pool *pool,
                         void (*stop)(const char *cause));

#endif
