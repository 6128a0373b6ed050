/* The workers, each with a scratch directory, and the queue of jobs for them. */
#ifndef TARN_ROWS_POOL_H
#define TARN_ROWS_POOL_H

#include "base/tasks.h"
#include "rows/worker.h"

struct worker_pool;

/* The submitter owns a job, and reads its outcome once the latch has let it resume. */
struct job {
    /* On another thread, with an empty directory. `scratch` is freed afterwards. */
    bool (*run)(struct job *job, struct worker *worker, struct arena *scratch, struct error *err);
    bool is_for_write;  /* a commit waits for it */
    int64_t bytes;      /* of the files that it reads. These two decide its place in the queue. */
    struct error error; /* ERR_NONE if it went well */

    int32_t principal;
    struct latch *latch;
    TAILQ_ENTRY(job) link;
};

TAILQ_HEAD(jobs, job);

/*
 * There are `count` workers, and one that job_queue.h keeps in reserve. A worker's process starts
 * with its first job. Freeing `arena` ends them all.
 */
MUST_USE bool worker_pool_new(struct arena *arena, const char *scratch_root, size_t count,
                              struct worker_limits limits, struct worker_pool **pool,
                              struct error *err);
size_t worker_pool_size(const struct worker_pool *pool);
/* This daemon's own directory under the scratch root. */
const char *worker_pool_directory(const struct worker_pool *pool);
/* One more worker, outside the queue, so that maintenance keeps no request waiting. */
struct worker *worker_pool_spare(struct worker_pool *pool);
/* A job fails unrun if its principal has had its share of time, or its request is cancelled. */
void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch);

#endif
