/* Gathers just the rows that match, and that a reader may see, into one reply. It stores nothing.
 */
#ifndef TARN_PLAN_READ_H
#define TARN_PLAN_READ_H

#include "plan/plan.h"

#define READ_MAX_BYTES (64 * MIB)

struct reading {
    struct job job; /* first, so that a job is its reading */
    struct plan plan;
    struct predicate filter;     /* bound to the plan's schema */
    const struct column *schema; /* those of the plan's columns that are wanted */
    int64_t rows_wanted;
    bool as_json;

    bool is_done;
    struct bytes result;

    /* The rest is read.c's. */
    struct arena *batch, *home;
    struct scan_task *tasks;
    size_t task_count, next_task;
    struct bytes *parts; /* Parquet, in `home` */
    size_t part_count, bytes;
};

/* Goes on until it is done, or must wait on the latch for a worker. Then call it again. */
MUST_USE bool reading_advance(struct reading *reading, struct caller *caller, struct latch *latch,
                              struct error *err);

#endif
