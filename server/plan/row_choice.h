/*
 * Decides which of a base's row groups a spliced file takes as they are, and which it patches.
 * Pure.
 *
 * A row group is taken as it is only if the reader is proved to see all of its rows, and it has no
 * row that must be left out. Neighbouring groups that need a patch get one together, but only
 * within a *stripe* of the base's rows, so that the next delete does not write them all again.
 */
#ifndef TARN_PLAN_ROW_CHOICE_H
#define TARN_PLAN_ROW_CHOICE_H

#include "base/row_set.h"
#include "stats/row_groups.h"

/* Each is some work for a worker, an object, and some bytes in a URL. */
enum { MAX_PATCHES = 24 };

/* Some row groups in a row. */
struct group_run {
    struct row_range range; /* from the first of them to the last */
    bool needs_patch;
    bool has_unproved;
    struct row_set rows; /* of a patch: those of its groups, less the ones to leave out */
};

struct group_runs {
    struct group_run *items;
    size_t count;
};

/* The rows that some groups have. */
struct row_set rows_of_groups(struct arena *arena, const struct footer *base,
                              struct group_matches groups);

/* Gives the runs in order. A group whose rows are all `dead` is in none. `left_out` are dead too.
 */
struct group_runs choose_runs(struct arena *arena, const struct footer *base,
                              struct group_matches groups, struct row_set dead,
                              struct row_set left_out);

#endif
