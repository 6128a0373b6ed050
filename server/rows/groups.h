/* Has a worker find which ranges of rows hold which values, in a file sorted by them, NULL last. */
#ifndef TARN_ROWS_GROUPS_H
#define TARN_ROWS_GROUPS_H

#include "base/row_set.h"
#include "rows/sql.h"
#include "rows/worker.h"

struct group_search {
    const struct column *column;
    const struct range *wanted; /* each is found, if only as an empty range where it would be */
    size_t wanted_count;
    int64_t least_rows; /* any other value is found if it has this many */
};

/* Gives their ranges of rows in no order, some perhaps twice. */
MUST_USE bool rows_find_groups(struct worker *worker, struct arena *arena,
                               const struct input *input, struct group_search search,
                               struct row_range **groups, size_t *count, struct error *err);

#endif
