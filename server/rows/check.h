/* Reads a file's rows for what its footer cannot show: that each value fits its column. */
#ifndef TARN_ROWS_CHECK_H
#define TARN_ROWS_CHECK_H

#include "rows/sql.h"
#include "rows/worker.h"

/* The input is one file, whose mapping comes straight from mapping_bind. A misfit is
 * ERR_SCHEMA_MISMATCH. */
MUST_USE bool rows_check(struct worker *worker, struct arena *arena, const struct input *input,
                         struct error *err);

#endif
