#include "transaction/slots.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

void transaction_take_slot(struct transaction *tx, sem_t *slots)
{
    tx->slots = slots;
    activity_move(activity_current(), ACTIVITY_QUEUED);
    TEMP_FAILURE_RETRY(sem_wait(slots));
    activity_move(activity_current(), ACTIVITY_RUNNING);
}

void transaction_free_slot(struct transaction *tx)
{
    assert(tx->slots);
    db_release(&tx->caller->db);
    sem_post(tx->slots);
}

void transaction_wait(struct transaction *tx)
{
    struct latch *latch = tx->draft->latch;
    bool yields_slot = latch->pending > 0 && !tx->holds_locks;

    if (yields_slot)
        transaction_free_slot(tx);
    latch_wait(latch);
    if (yields_slot)
        transaction_take_slot(tx, tx->slots);
}
