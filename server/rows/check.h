/* Reads a file's rows for what its footer cannot show: that each value fits its column. */
#ifndef TARN_ROWS_CHECK_H
#define TARN_ROWS_CHECK_H

#include "rows/sql.h"
#include "rows/worker.h"

/*
 * The input is one file, whose mapping comes straight from mapping_bind. A value that does not fit
 * its column is ERR_SCHEMA_MISMATCH.
 */
MUST_USE bool rows_check(struct worker *worker, struct arena *arena, const struct input *input,
                         struct error *err);
/*
 * Looks for an INT96 with a negative day, at which DuckDB fails as if the page were damaged. The
 * file must come from worker_stage_raw.
 */
MUST_USE bool rows_check_int96(struct worker *worker, struct arena *arena,
                               const struct input *input, struct error *err);

#endif
