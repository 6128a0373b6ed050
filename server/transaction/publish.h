/* Writes a transaction to the database. sql/functions/edits.sql has the other half. */
#ifndef TARN_TRANSACTION_PUBLISH_H
#define TARN_TRANSACTION_PUBLISH_H

#include "transaction/state.h"

/*
 * The schemas must have been flushed. ERR_STALE if something that was read has changed. A failure
 * leaves the database's transaction open.
 */
MUST_USE bool publish_commit(struct transaction *tx, struct error *err);

#endif
