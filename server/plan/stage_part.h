/* Stages only the bytes of a scan task's file that a job will read. */
#ifndef TARN_PLAN_STAGE_PART_H
#define TARN_PLAN_STAGE_PART_H

#include "expr/column_set.h"
#include "plan/scan_task.h"

struct stage_needs {
    struct column_set columns;    /* all that the job reads or tests; the others will seem absent */
    const struct predicate *rows; /* it wants no chosen row that fails this */
};

/*
 * Does what scan_task_stage does, but the input may lack rows that are not needed, and has no
 * source if none is. The rows that it has keep their numbers.
 */
MUST_USE bool scan_task_stage_part(struct workspace workspace, struct lineage lineage,
                                   const struct scan_task *task, struct stage_needs needs,
                                   struct input *input, struct error *err);

#endif
