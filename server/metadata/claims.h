/*
 * A claim is an advisory lock in a transaction that stays open while a daemon does the work. That
 * transaction reads no table, because it would keep the table locked, and an upgrade could not
 * alter it. So a claim takes two sessions: `claim` only locks, and `db` reads.
 */
#ifndef TARN_METADATA_CLAIMS_H
#define TARN_METADATA_CLAIMS_H

#include "db/db.h"

struct claim_kind {
    const struct statement *list; /* gives ids as BIGINT, in the order to try them */
    const struct statement *lock; /* gives the first of $candidates that it can lock, if any */
    const struct statement
        *read; /* gives the record of $id, unless `list` would now leave it out */
};

/* If it has found a record, `claim` is left in the transaction that holds the lock. */
MUST_USE bool meta_claim(struct db *claim, struct db *db, const struct claim_kind *kind,
                         struct arena *arena, void *record, bool *found, struct error *err);

#endif
