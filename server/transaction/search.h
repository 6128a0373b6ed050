/* Finds exactly the rows that an operation is about, scanning only where statistics cannot tell. */
#ifndef TARN_TRANSACTION_SEARCH_H
#define TARN_TRANSACTION_SEARCH_H

#include "plan/scan_task.h"
#include "transaction/transaction.h"

/* A few columns of some rows, kept by the daemon between a worker's jobs. */
struct held_rows {
    const struct column *schema;
    const struct field *mapping; /* NULL for Parquet that a worker wrote */
    struct bytes bytes;
};

struct search {
    struct transaction *tx;
    struct working_table *working;
    struct predicate rows;
    const struct held_rows *keys; /* NULL, or a row must also equal one of these */
    /* NULL, or each row found is added again with these values, if that is `allowed`. */
    const struct held_rows *values;
    struct predicate allowed;
};

/* Deletes what it finds among the table's rows and the first `own_files` of the transaction's. */
MUST_USE bool search_delete(const struct search *search, size_t own_files, int64_t *deleted,
                            struct error *err);
/*
 * Gives a version between two states that added or deleted a row that matches, or else 0. If it
 * needs a scan and `may_scan` is false, that is ERR_STALE.
 */
MUST_USE bool search_changes(const struct search *search, struct snapshot from, struct snapshot to,
                             bool may_scan, int64_t *version, struct error *err);
/* Reads the keys of some files, in the columns of `keys->schema`. `stats` bounds them. */
MUST_USE bool search_collect_keys(const struct search *search, const struct scan_task *files,
                                  struct held_rows *keys, struct bytes *stats, struct error *err);

/* What search.c and search_own.c share. */

/* From an erase on, a commit takes no footer's word that a file lacks a row. */
bool search_needs_proof(const struct search *search);
/* Adds those that may hold a match to `tasks`. */
MUST_USE bool search_find_unwalked(const struct search *search, struct arena *arena,
                                   size_t own_files, struct scan_task **tasks, size_t *count,
                                   struct error *err);

#endif
