/*
 * Reads just the rows that match a filter, and that the reader may see, into one reply. Unlike a
 * plan it stores no extract. A worker copies each scan task's rows to a Parquet file, which is kept
 * as a *part*, and a last job joins the parts. One job runs at a time, so other requests get their
 * turns at the workers in between.
 */
#ifndef TARN_PLAN_ROW_SCAN_H
#define TARN_PLAN_ROW_SCAN_H

#include "plan/plan.h"

#define READ_MAX_BYTES (64 * MIB)

/* Starts zeroed. */
struct row_scan {
    /* The caller sets these. */
    struct plan plan;            /* begun, and not advanced */
    struct predicate filter;     /* bound to the plan's schema */
    const struct column *schema; /* those of the plan's columns that are wanted */
    int64_t rows_wanted;
    bool as_json;

    /* The outcome. */
    bool is_done;
    struct bytes result; /* lives as long as the caller's arena */

    /* The rest is row_scan.c's own. */
    struct job job;
    struct arena *batch; /* holds the scan tasks */
    struct scan_task *tasks;
    size_t task_count, next_task;
    struct arena *parts_arena;
    struct bytes *parts;
    size_t part_count, part_bytes;
};

/* Goes on until it is done, or must wait on the latch for a worker. Then call it again. */
MUST_USE bool row_scan_advance(struct row_scan *scan, struct caller *caller, struct latch *latch,
                               struct error *err);

#endif
