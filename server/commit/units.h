/*
 * Parquet keeps a duration or a period as a bare count, and only a note in the footer says of what.
 * So that equal counts in a column mean the same, the first such values that are committed to it
 * fix its unit, and a file in another is refused. Numbers that name no unit are always taken.
 *
 * Files are checked here, before any lock. The commit itself stores the new units, and
 * is ERR_STALE if another has fixed a different one meanwhile.
 */
#ifndef TARN_COMMIT_UNITS_H
#define TARN_COMMIT_UNITS_H

#include "commit/batch.h"
#include "ingest/inspect.h"

/*
 * Checks a file that has been fitted against the table's units and those of the change's earlier
 * files, and adds its new ones to the change. Only a change's first file with a unit costs a query.
 */
MUST_USE bool units_admit(struct caller *caller, struct change *change,
                          const struct inspection *inspection, struct error *err);

#endif
