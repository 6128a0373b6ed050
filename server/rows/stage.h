/* Hands a stored file to a worker. */
#ifndef TARN_ROWS_STAGE_H
#define TARN_ROWS_STAGE_H

#include "rows/worker.h"
#include "store/store.h"

/*
 * Copies the object into the worker's directory, and ends the copy with a footer that has the
 * worker read it as the daemon does: see parquet/rewrite.h.
 */
MUST_USE bool worker_stage(const struct worker *worker, struct arena *arena,
                           const struct store *store, struct object_key key, const char *name,
                           struct error *err);
/* The same, but each INT96 reads as its twelve bytes. */
MUST_USE bool worker_stage_raw(const struct worker *worker, struct arena *arena,
                               const struct store *store, struct object_key key, const char *name,
                               struct error *err);

#endif
