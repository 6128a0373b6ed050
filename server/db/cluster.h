/* The private PostgreSQL that runs when no database is named. It listens on no port. */
#ifndef TARN_DB_CLUSTER_H
#define TARN_DB_CLUSTER_H

#include "base/arena.h"
#include "base/error.h"

/*
 * Makes the cluster under `data_dir` if it is not there, starts it and gives its URI. If it dies
 * it is started again. Freeing `arena` stops it, and so does the end of the main thread, which must
 * be the calling one.
 */
MUST_USE bool cluster_start(struct arena *arena, const char *data_dir, const char **uri,
                            struct error *err);

/* Whether a daemon is running that cluster now. If so, gives its URI. */
bool cluster_find(struct arena *arena, const char *data_dir, const char **uri);

#endif
