/*
 * Reads just the rows that match a filter, and that the reader may see, into one reply. Unlike a
 * plan it stores nothing. A worker copies each scan task's rows, and plan/row_output.h makes the
 * reply of those. One job runs at a time, so other requests get their turns at the workers in
 * between, and none runs while the client is still taking a part.
 */
#ifndef TARN_PLAN_ROW_SCAN_H
#define TARN_PLAN_ROW_SCAN_H

#include "plan/plan.h"
#include "plan/row_output.h"

/* Starts zeroed. */
struct row_scan {
    /* The caller sets these, and whether the output is JSON. */
    struct plan plan;            /* begun, and not advanced */
    struct predicate filter;     /* bound to the plan's schema */
    const struct column *schema; /* those of the plan's columns that are wanted */
    int64_t rows_wanted;
    struct row_output output;

    /* The rest is row_scan.c's own. */
    struct job job;
    struct arena *batch; /* holds the scan tasks */
    struct scan_task *tasks;
    size_t task_count, next_task;
};

/*
 * Gives the reply's next part, which is valid until the next call. If that is empty and the scan is
 * not done, wait on the latch for a worker. Either way, then call it again.
 */
MUST_USE bool row_scan_advance(struct row_scan *scan, struct caller *caller, struct latch *latch,
                               struct byte_run *part, bool *is_done, struct error *err);

#endif
