/*
 * Whether the rows that a splice serves may match the reader's filter. It goes only by statistics
 * of those rows, as the reader gets them. Pure.
 */
#ifndef TARN_PLAN_SPLICE_PRUNE_H
#define TARN_PLAN_SPLICE_PRUNE_H

#include "plan/piece.h"
#include "plan/row_choice.h"

/* For a row group of a base, before any mask. */
bool base_group_may_match(const struct plan_reader *reader, const struct piece *base, size_t group);
/* For an overlay's columns, in the runs that are served as they are. */
bool overlay_may_match(struct arena *arena, const struct plan_reader *reader,
                       const struct piece *overlay, struct group_runs runs);
bool patch_may_match(const struct plan_reader *reader, const struct piece *patch);

#endif
