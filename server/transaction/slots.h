/*
 * Limits how many transactions run at once. There are more threads for transactions than *slots*,
 * and only a transaction with a slot computes or uses the database. While workers scan for it, it
 * keeps its thread but gives up its slot and its connection, so long scans keep no other from
 * starting.
 */
#ifndef TARN_TRANSACTION_SLOTS_H
#define TARN_TRANSACTION_SLOTS_H

#include "transaction/state.h"

/* Blocks until one is free. */
void transaction_take_slot(struct transaction *tx, sem_t *slots);
/* Also releases the caller's connection. */
void transaction_free_slot(struct transaction *tx);
/* Waits for the jobs on the draft's latch. A transaction that holds locks keeps its slot. */
void transaction_wait(struct transaction *tx);

#endif
