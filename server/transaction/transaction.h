/*
 * A commit that does more than append. Its operations run in order, each on what the earlier ones
 * left, with no lock held. Publishing then checks that no other edit came meanwhile; if one did,
 * the caller queues for a lease and starts over. All of it blocks the calling thread.
 */
#ifndef TARN_TRANSACTION_TRANSACTION_H
#define TARN_TRANSACTION_TRANSACTION_H

#include "commit/append.h"
#include "transaction/leases.h"
#include "transaction/working.h"

struct transaction {
    struct caller *caller;
    struct draft *draft; /* on a latch that blocks */
    struct working_table **tables;
    size_t count;
    struct requirement *requirements;
    size_t requirement_count;

    const struct lease_id *lease; /* or NULL */
    bool lease_is_clients;        /* it must still hold, and no other will be asked for */
    bool unlocks;
    bool is_persistent; /* it has been redone too often, and may scan with the tables locked */
    bool holds_locks;   /* it is being published */
    sem_t *slots;
};

struct transaction *transaction_new(const struct writer *writer, struct caller *caller);
/*
 * There are more threads for transactions than slots, and only one with a slot computes or uses the
 * database. So those that wait long for workers keep no other from starting.
 */
void transaction_take_slot(struct transaction *tx, sem_t *slots);
/* Also releases the caller's connection. */
void transaction_free_slot(struct transaction *tx);
/* Waits for the jobs that have been started on the draft's latch. */
void transaction_wait(struct transaction *tx);

/* Checks an array of requirements. Call it before any operation. */
MUST_USE bool transaction_require(struct transaction *tx, const json_t *requirements,
                                  struct error *err);
/* Adds the outcome to `results`. */
MUST_USE bool transaction_apply(struct transaction *tx, json_t *operation, json_t *results,
                                struct error *err);
/* ERR_LOST_RACE and ERR_LOCKED say that another writer was in the way. The draft has the version.
 */
MUST_USE bool transaction_publish(struct transaction *tx, struct error *err);
/* The lineages that a lease would keep other writers from. */
struct lineage_ids transaction_contested(const struct transaction *tx);

/* Replaces an operation with a copy that lacks "op" and "table". */
MUST_USE bool operation_read_head(struct arena *arena, json_t **json, const char **op,
                                  struct table_name *table, struct error *err);
json_t *operation_result(int64_t rows_added, int64_t rows_deleted);

#endif
