/*
 * Reads a CSV file's chunks ahead, on a thread of its own. Finding the records takes about as long
 * as reading their values and writing Parquet, so the two then overlap.
 */
#ifndef TARN_ROWS_WORKER_CSV_AHEAD_H
#define TARN_ROWS_WORKER_CSV_AHEAD_H

#include "rows/worker_csv_split.h"

struct chunk_queue;

/* The splitter is the thread's until the arena is freed. Gives NULL if there is no such file. */
struct chunk_queue *chunk_queue_start(struct arena *arena, struct csv_splitter *splitter,
                                      const struct csv_job *job);
/* Frees the chunk that it gave before, and waits for the next. None follows the last. */
struct csv_chunk *chunk_queue_take(struct chunk_queue *queue);

#endif
