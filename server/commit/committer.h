/*
 * The group committer. Its fast lane writes whatever is waiting as one transaction, and never
 * waits: not to fill a batch, and not for a lock. A commit that finds its table locked moves to
 * the slow lanes, which do wait, so a blocked table holds up no other.
 */
#ifndef TARN_COMMIT_COMMITTER_H
#define TARN_COMMIT_COMMITTER_H

#include "commit/batch.h"

struct committer;

/* Freeing `arena` finishes the queued commits and ends the threads. */
struct committer *committer_new(struct arena *arena, struct db_pool *database);
/* The latch resumes once the commit is durable or has failed. Its outcome says which. */
void committer_submit(struct committer *committer, struct commit *commit, struct latch *latch);

#endif
