/*
 * The workers, each with a scratch directory, and the threads that run jobs on them. Thread-safe.
 *
 * A pool of size N has N + 2 workers. N + 1 take jobs from the queue, which gives one kind of job N
 * of them at most (see job_queue.h). The last is the *spare*, which takes no jobs. These hold:
 *
 * - There is a thread for each worker that takes jobs, so a thread with a job finds an idle worker.
 * - A job that has been queued ends with exactly one latch_done, whether it ran or was dropped.
 * - A worker's directory is emptied after each job, so no job sees the files of another.
 */
#ifndef TARN_ROWS_POOL_H
#define TARN_ROWS_POOL_H

#include "rows/job.h"

struct worker_pool;

/* A worker's process starts with its first job. Freeing `arena` ends them all. */
MUST_USE bool worker_pool_new(struct arena *arena, const char *scratch_root, size_t size,
                              struct worker_limits limits, struct worker_pool **pool,
                              struct error *err);
size_t worker_pool_size(const struct worker_pool *pool);
/* This daemon's own directory under the scratch root. */
const char *worker_pool_directory(const struct worker_pool *pool);
/* The spare is for the maintenance thread alone, so that maintenance keeps no request waiting. */
struct worker *worker_pool_spare(struct worker_pool *pool);
/*
 * Queues the job, and adds it to the latch. It fails without running if its principal has used up
 * its quota of time, or if its request is cancelled before its turn.
 */
void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch);

#endif
