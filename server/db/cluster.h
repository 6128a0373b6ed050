/* The private PostgreSQL that runs when no database is named. It listens on no port. */
#ifndef TARN_DB_CLUSTER_H
#define TARN_DB_CLUSTER_H

#include "base/arena.h"
#include "base/error.h"

/*
 * Makes the cluster under `data_dir` if it is not there, starts it and gives its URI. Freeing
 * `arena` stops it, and so does the end of the calling thread, which must be the main one.
 */
MUST_USE bool cluster_start(struct arena *arena, const char *data_dir, const char **uri,
                            struct error *err);

#endif
