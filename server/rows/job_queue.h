/*
 * Decides which job a worker takes next, so that no caller starves another. Not thread-safe.
 *
 * Jobs are of four *kinds*: for a read or for a write, and small or large. The kinds take turns.
 * Within a kind, the principal that has recently used the least of the workers' time goes first,
 * and one principal's jobs start in the order in which they came.
 *
 * No kind gets the last worker, so a crowd of one kind keeps no job of another kind waiting.
 */
#ifndef TARN_ROWS_JOB_QUEUE_H
#define TARN_ROWS_JOB_QUEUE_H

#include "rows/job.h"

struct job_queue;

/* Up to `kind_limit` jobs of one kind run at once. There should be one worker more than that. */
struct job_queue *job_queue_new(struct arena *arena, size_t kind_limit);
void job_queue_add(struct job_queue *queue, struct job *job);
/* NULL if no job may start now. */
struct job *job_queue_take(struct job_queue *queue, int64_t now);
/* Call it once for each job that job_queue_take gave, with the time that the job took. */
void job_queue_finish(struct job_queue *queue, const struct job *job, int64_t micros, int64_t now);
/* Moves the waiting jobs of cancelled requests to `removed`. */
void job_queue_remove_cancelled(struct job_queue *queue, struct jobs *removed);

#endif
