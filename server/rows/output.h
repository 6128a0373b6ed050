/*
 * Checks and finishes a Parquet file that a worker has written. The worker knows columns only by
 * position, and gives each the type that its SQL came to. So nothing is stored or served until it
 * has been checked against the schema and given the schema's names.
 */
#ifndef TARN_ROWS_OUTPUT_H
#define TARN_ROWS_OUTPUT_H

#include "expr/column.h"
#include "parquet/regroup.h"
#include "rows/worker.h"

/*
 * Maps the file, and binds its fields to the schema's columns. ERR_WORKER_FAILED unless it has
 * exactly the schema's types, in its order.
 */
MUST_USE bool output_read(const struct worker *worker, struct arena *arena, const char *file,
                          const struct column *schema, struct written_file *written,
                          struct error *err);
/* The same for its bytes. */
MUST_USE bool output_parse(struct arena *arena, struct bytes bytes, const struct column *schema,
                           struct written_file *written, struct error *err);

struct regroup_spec {
    struct regroup_format format;
    struct group_sizes sizes;
};

/* Writes the file again in the worker's directory, as parquet/regroup.h says, and gives its name.
 */
MUST_USE bool output_regroup(const struct worker *worker, struct arena *arena,
                             const struct written_file *written, const struct regroup_spec *spec,
                             const char **name, struct error *err);

/* Checks the file, and names its columns in place. The worker must not read it afterwards. */
MUST_USE bool output_finish(const struct worker *worker, struct arena *arena, const char *file,
                            const struct column *schema, struct error *err);

#endif
