/* Hands a stored file to a worker. */
#ifndef TARN_ROWS_STAGE_H
#define TARN_ROWS_STAGE_H

#include "rows/worker.h"
#include "store/store.h"

/*
 * Copies the object into the worker's directory, without its statistics. DuckDB believes them:
 * told that a column is all NULL, it does not look, and a scan would confirm the lie.
 */
MUST_USE bool worker_stage(const struct worker *worker, struct arena *arena,
                           const struct store *store, struct object_key key, const char *name,
                           struct error *err);

#endif
