/* Deletes the rows that a search finds. If the search has values, it adds the updated rows. */
#ifndef TARN_TRANSACTION_SEARCH_DELETE_H
#define TARN_TRANSACTION_SEARCH_DELETE_H

#include "transaction/search.h"

/*
 * Looks in the table's committed files and in the first `own_files` of the transaction's, so it
 * never meets the rows that it adds itself. It adds to `deleted`.
 */
MUST_USE bool search_delete(const struct search *search, size_t own_files, int64_t *deleted,
                            struct error *err);

#endif
