/* Writes any number of commits with one statement, commit_appends in sql/functions/appends.sql. */
#ifndef TARN_COMMIT_BATCH_H
#define TARN_COMMIT_BATCH_H

#include "commit/commit.h"

/*
 * Sets each commit's outcome: a version, ERR_STALE, ERR_STREAM_MISMATCH, ERR_UPLOAD_GONE or, unless
 * it may `wait` a moment for locks, ERR_BUSY. False if the statement failed as a whole.
 */
MUST_USE bool batch_write(struct db *db, struct arena *scratch, struct commit **commits,
                          size_t count, bool wait, struct error *err);

#endif
