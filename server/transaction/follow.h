/* Finds where compactions have put rows that an operation knows by their earlier places. */
#ifndef TARN_TRANSACTION_FOLLOW_H
#define TARN_TRANSACTION_FOLLOW_H

#include "catalog/positions.h"
#include "transaction/working.h"

/*
 * Moves the rows that are not alive where they are on to their last places. It follows only the
 * compactions after an edit and, unless `schema` is NULL, only those that kept all its columns.
 * The selections come back merged.
 */
MUST_USE bool follow_moves(struct caller *caller, const struct working_table *working,
                           int64_t after_edit, const struct column *schema,
                           struct position_list *rows, struct error *err);

#endif
