/*
 * Decides which job a worker takes next, so that no caller starves another. Not thread-safe.
 *
 * Jobs are of four kinds: for a read or a write, and small or large. The kinds take turns.
 * Within one, the principal that has had the least of the workers' time lately goes first.
 *
 * No kind gets the last worker, so a crowd of one kind keeps no job of another waiting.
 */
#ifndef TARN_ROWS_JOB_QUEUE_H
#define TARN_ROWS_JOB_QUEUE_H

#include "rows/pool.h"

struct job_queue;

/* Each kind may have `share` workers. There should be one more. */
struct job_queue *job_queue_new(struct arena *arena, size_t share);
void job_queue_add(struct job_queue *queue, struct job *job);
/* NULL if no job may start now. */
struct job *job_queue_take(struct job_queue *queue, int64_t now);
/* For each job that job_queue_take gave, with the time that it took. */
void job_queue_finish(struct job_queue *queue, const struct job *job, int64_t micros, int64_t now);
/* Moves the jobs of cancelled requests to `removed`. */
void job_queue_sweep(struct job_queue *queue, struct jobs *removed);

#endif
