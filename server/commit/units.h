/*
 * Keeps each column of durations or periods in one unit of time.
 *
 * Parquet stores such a value as a bare count, and only a note in the footer names the unit. So
 * that equal counts in a column mean the same, the first file that names a unit fixes it, and a
 * file with another is refused. A file that names no unit is always accepted.
 *
 * Files are checked here, before any lock. The commit stores the new units, and is ERR_STALE if
 * another commit has fixed a different one meanwhile.
 */
#ifndef TARN_COMMIT_UNITS_H
#define TARN_COMMIT_UNITS_H

#include "commit/commit.h"
#include "ingest/inspect.h"

/*
 * Checks a bound file against the table's units and those of the change's earlier files, and adds
 * its new ones to the change. Only a change's first file with a unit costs a query.
 */
MUST_USE bool units_admit(struct caller *caller, struct change *change,
                          const struct inspection *inspection, struct error *err);

#endif
