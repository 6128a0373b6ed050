/*
 * Confirms that a table is still as its caller opened it. Each function fails with ERR_STALE if
 * the table's stamp (access/open.h) has changed.
 */
#ifndef TARN_ACCESS_CONFIRM_H
#define TARN_ACCESS_CONFIRM_H

#include "access/open.h"
#include "metadata/history.h"

/*
 * Call it after reading the table's state: rows that came after a new policy must not be judged by
 * the old one.
 */
MUST_USE bool access_confirm(struct caller *caller, const struct table *table, struct error *err);
/* Confirms every table that the caller has opened. Call it after a wait. */
MUST_USE bool access_confirm_opened(struct caller *caller, struct error *err);
/* Does history_snapshot and then access_confirm. At the head, one statement does both. */
MUST_USE bool access_confirmed_snapshot(struct caller *caller, const struct table *table,
                                        struct point at, struct snapshot *snapshot,
                                        struct error *err);

#endif
