/*
 * Ids of planned files that never change, for read/plan.c. Through Delta Sharing, Spark sorts a
 * version's files by id and checkpoints a position in that order, so an id that changed would make
 * a stream skip some rows and repeat others.
 *
 * An id is therefore sealed under a key that is never rotated, and that of an extract or a
 * spliced file is made from what it holds, not from today's objects. No call takes such an id back.
 */
#ifndef TARN_READ_STABLE_IDS_H
#define TARN_READ_STABLE_IDS_H

#include "plan/plan.h"

/* Call it between plan_begin and plan_advance. */
void stable_ids_prepare(struct arena *arena, struct plan *plan);
/* One for each file of a plan that is done, in the caller's arena. */
MUST_USE bool stable_ids_make(struct caller *caller, const struct plan *plan, const char ***ids,
                              struct error *err);

#endif
