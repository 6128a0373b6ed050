/*
 * Decides what a reader's file is spliced from: the table's file, its sorted copy, or neither. It
 * also finds the row groups in which the reader may have rows. plan/composition.h has the rules.
 */
#ifndef TARN_PLAN_BASE_CHOICE_H
#define TARN_PLAN_BASE_CHOICE_H

#include "plan/piece.h"
#include "stats/row_groups.h"

/* The keys of a sorted copy that would set the reader's rows apart, or none if no copy would. */
struct column_set keys_for_sorted_copy(struct arena *arena, const struct plan_reader *reader,
                                       const struct file_slice *slice);

struct base_match {
    struct group_matches groups;
    bool needs_sorting; /* the base's row groups do not follow the reader's policies */
    bool is_usable;     /* the groups can be spliced for this reader */
};

/* The base's footer must have been loaded. `is_all_visible` must have been proved of its file. */
struct base_match match_base(struct arena *arena, const struct plan_reader *reader,
                             const struct piece *base, bool is_all_visible);

#endif
