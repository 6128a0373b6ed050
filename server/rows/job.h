/*
 * A job is work for a worker. The submitter embeds it in a struct with the work's inputs and
 * results, and keeps that alive until its latch has resumed it. Only then may it read the outcome.
 */
#ifndef TARN_ROWS_JOB_H
#define TARN_ROWS_JOB_H

#include "base/tasks.h"
#include "rows/worker.h"

struct job {
    /* Runs on a thread of the pool, in an empty directory. `scratch` is freed afterwards. */
    bool (*run)(struct job *job, struct worker *worker, struct arena *scratch, struct error *err);

    /* These two decide its place in the queue. */
    bool is_for_write; /* a commit waits for it */
    int64_t bytes;     /* of the files that it reads */

    struct error error; /* the outcome: ERR_NONE if it went well */

    /* The pool sets these. */
    int32_t principal;
    struct latch *latch;
    TAILQ_ENTRY(job) link;
};

TAILQ_HEAD(jobs, job);

#endif
