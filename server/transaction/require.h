/*
 * A *requirement* is something that a commit asks to have stayed as it was, beyond what snapshot
 * isolation gives: a table's schema, or its rows that match a filter. One that fails is
 * ERR_CONFLICT, with the version that broke it.
 *
 * Rows are checked twice. The first check covers everything up to the head, with no lock held. The
 * second has the tables locked, and covers only what has been committed in between.
 */
#ifndef TARN_TRANSACTION_REQUIRE_H
#define TARN_TRANSACTION_REQUIRE_H

#include "transaction/state.h"

/* Reads a requirement and makes its first check. `index` names it in the second check's errors. */
MUST_USE bool requirement_add(struct transaction *tx, json_t *json, size_t index,
                              struct error *err);
/*
 * The second check. If it needs a scan, that is ERR_STALE unless the transaction `is_persistent`.
 */
MUST_USE bool requirements_recheck(struct transaction *tx, struct error *err);

#endif
