/*
 * Checks and finishes a Parquet file that a worker has written. The worker knows columns only by
 * position, and gives each the type that its SQL came to. So nothing is stored or served until it
 * has been checked against the schema and given the schema's names.
 */
#ifndef TARN_ROWS_OUTPUT_H
#define TARN_ROWS_OUTPUT_H

#include "expr/column.h"
#include "rows/worker.h"

/* ERR_WORKER_FAILED unless the file has exactly the schema's types, in its order. */
MUST_USE bool output_check(const struct worker *worker, struct arena *arena, const char *file,
                           const struct column *schema, struct error *err);
/* Checks the file, and names its columns in place. The worker must not read it afterwards. */
MUST_USE bool output_finish(const struct worker *worker, struct arena *arena, const char *file,
                            const struct column *schema, struct error *err);

#endif
