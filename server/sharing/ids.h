/*
 * The ids of shared files. Spark sorts a version's files by id and checkpoints a position in that
 * order, so an id that changed would make a stream skip some rows and repeat others.
 *
 * An id is therefore sealed under a key that is never rotated, and an extract's is made from what
 * it holds, not from the object that holds it today. No call takes such an id back.
 */
#ifndef TARN_SHARING_IDS_H
#define TARN_SHARING_IDS_H

#include "plan/plan.h"

/* Call it between plan_begin and plan_advance. */
void sharing_prepare_ids(struct arena *arena, struct plan *plan);
/* One for each file of a plan that is done, in the caller's arena. */
MUST_USE bool sharing_file_ids(struct caller *caller, const struct plan *plan, const char ***ids,
                               struct error *err);

#endif
