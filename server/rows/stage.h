/* Hands a stored file to a worker. */
#ifndef TARN_ROWS_STAGE_H
#define TARN_ROWS_STAGE_H

#include "expr/column_set.h"
#include "parquet/footer.h"
#include "rows/sql.h"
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

/* What a job reads of a file. The other columns seem absent to it, so it must use none of them. */
struct file_part {
    struct column_set columns; /* at any depth */
    struct row_set rows;       /* not empty */
};

/*
 * Stages just the chunks that have those rows and columns, as a file of their own. The footer must
 * be bound to columns, and be one that can be spliced.
 */
MUST_USE bool worker_stage_part(const struct worker *worker, struct arena *arena,
                                const struct store *store, struct object_key key,
                                const struct footer *footer, struct file_part part,
                                struct source *source, struct error *err);

#endif
