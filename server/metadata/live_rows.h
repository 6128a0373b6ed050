/*
 * Which rows of its files a lineage has after each edit. A range of ordinals is without its `end`.
 */
#ifndef TARN_METADATA_LIVE_ROWS_H
#define TARN_METADATA_LIVE_ROWS_H

#include "db/db.h"
#include "metadata/file.h"
#include "metadata/lineage.h"

/* The rows that are live after one edit and, unless that is NO_EDIT, are not after another. */
struct liveness {
    int64_t after, not_after;
};

enum { NO_EDIT = -1 };

#define LIVE_AFTER(edit) ((struct liveness){edit, NO_EDIT})
/* Every row that a file still has, live or not. */
#define AS_WRITTEN LIVE_AFTER(0)

/* Those of `ordinals` that have such rows, in the list's order. */
MUST_USE bool meta_read_slices(struct db *db, struct arena *arena, struct lineage lineage,
                               struct liveness when, struct ordinals ordinals,
                               struct file_slice **slices, size_t *count, struct error *err);
/* The same for a range of ordinals, after one edit, in one walk along the index. */
MUST_USE bool meta_read_slice_range(struct db *db, struct arena *arena, struct lineage lineage,
                                    int64_t edit, int64_t first, int64_t end,
                                    struct file_slice **slices, size_t *count, struct error *err);
/* The files of a range that have live rows after an edit. Before any edit, all that are kept do. */
MUST_USE bool meta_list_live_files(struct db *db, struct arena *arena, struct lineage lineage,
                                   int64_t edit, int64_t first, int64_t end,
                                   struct ordinals *ordinals, struct error *err);
/* Moves `ordinal` on to the first of those, or to `end`. */
MUST_USE bool meta_next_live_file(struct db *db, struct lineage lineage, int64_t edit,
                                  int64_t *ordinal, int64_t end, struct error *err);

#endif
