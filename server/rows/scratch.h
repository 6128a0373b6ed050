/*
 * Names for the files that the daemon and a worker pass each other. The daemon maps what a worker
 * wrote, and a mapping follows its file: a second write under one name would change bytes that are
 * still in use. So no name is given out twice. Thread-safe.
 */
#ifndef TARN_ROWS_SCRATCH_H
#define TARN_ROWS_SCRATCH_H

#include "base/bytes.h"
#include "base/files.h"
#include "rows/worker.h"

/* A new name, like "17.parquet". */
const char *scratch_name(struct arena *arena, const char *suffix);
/* Writes a new file for the worker to read, and gives its name. */
MUST_USE bool scratch_give(const struct worker *worker, struct arena *arena, struct bytes content,
                           const char **name, struct error *err);
/* Maps a file that the worker wrote, and removes its name. The bytes last as long as `holder`. */
MUST_USE bool scratch_take(const struct worker *worker, struct arena *holder, const char *name,
                           struct bytes *content, struct error *err);
/* The same, but it gives the open file. */
MUST_USE bool scratch_take_run(const struct worker *worker, struct arena *holder, const char *name,
                               struct byte_run *run, struct error *err);

#endif
