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
    struct error error; /* ERR_NONE if it went well */

    struct worker_pool *pool;
    struct latch *latch;
    struct task task;
};

/* A worker's process starts with its first job. Freeing `arena` ends them all. */
MUST_USE bool worker_pool_new(struct arena *arena, const char *scratch_root, size_t count,
                              struct worker_limits limits, struct worker_pool **pool,
                              struct error *err);
size_t worker_pool_size(const struct worker_pool *pool);
/* One more worker, outside the queue, so that maintenance keeps no request waiting. */
struct worker *worker_pool_spare(struct worker_pool *pool);
/* Principals take turns. A job for one that has had its share of time fails unrun. */
void worker_pool_submit(struct worker_pool *pool, struct job *job, int32_t principal,
                        struct latch *latch);

#endif
