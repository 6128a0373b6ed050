/* A worker's job on the files of one scan task, on behalf of a search. */
#ifndef TARN_TRANSACTION_SEARCH_JOB_H
#define TARN_TRANSACTION_SEARCH_JOB_H

#include "plan/stage_part.h"
#include "transaction/search.h"

/* Embed it in a struct that has room for the job's results. */
struct search_job {
    /* The caller sets these three. `work` runs on a worker's thread, with the files staged. */
    bool (*work)(struct search_job *job, struct workspace workspace, struct input *input,
                 struct error *err);
    const struct search *search;
    const struct scan_task *task;

    const struct stage_needs *needs; /* NULL, or all that `work` reads: see plan/stage_part.h */

    struct arena *results; /* for what must outlast the job */
    struct job job;
};

/* `results` becomes a child of `arena`. After transaction_wait, `job.error` has the outcome. */
void search_job_start(struct search_job *job, struct arena *arena);

#endif
