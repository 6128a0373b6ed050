/* A table's data files, and their live rows. What is read lives as long as the session's arena. */
#ifndef TARN_CATALOG_FILES_H
#define TARN_CATALOG_FILES_H

#include "catalog/catalog.h"
#include "catalog/positions.h"
#include "store/store.h"

struct file {
    int64_t ordinal, added, size, rows;
    struct object_key key;
    bool is_inline;       /* its bytes are in the database, and it has no key */
    struct bytes content; /* those bytes, until it has been committed */
    int32_t mapping;
    struct bytes stats;    /* a trusted footer's claims, or what a scan found */
    bool is_measured;      /* they came of a scan */
    bool awaits_measuring; /* it has none until one */
    struct bytes erased;   /* NULL, or the stored form of the rows that have been blanked */
};

/* Some rows of a file. */
struct file_slice {
    struct file file;
    struct row_set rows;
    const struct mapping *mapping; /* set by whoever needs it */
};

/* The rows that are alive after one edit and, unless that is NO_EDIT, are not after another. */
struct liveness {
    int64_t after, not_after;
};

enum { NO_EDIT = -1 };

/* Every row that a file still has, alive or not. */
#define AS_WRITTEN ((struct liveness){0, NO_EDIT})

/* What is known of a file. With `needs_proof`, that is nothing until it has been measured. */
struct bytes file_statistics(const struct file *file, bool needs_proof);

/* Those of `ordinals`, an array of bigint, that have such rows. In the array's order. */
MUST_USE bool files_alive(struct db *db, int32_t table, struct liveness when,
                          struct param_array *ordinals, struct file_slice **slices, size_t *count,
                          struct error *err);
/* The same for a run of ordinals, after one edit, in one walk along the index. */
MUST_USE bool files_alive_between(struct db *db, int32_t table, int64_t edit, int64_t first,
                                  int64_t end, struct file_slice **slices, size_t *count,
                                  struct error *err);
/* How many rows a file was written with. ERR_FILE_GONE if it has expired or been erased. */
MUST_USE bool files_rows(struct db *db, int32_t table, int64_t ordinal, int64_t *rows,
                         struct error *err);
/* Whether each of the rows is still in its file. */
MUST_USE bool files_still_hold(struct db *db, int32_t table, struct position_list rows, bool *holds,
                               struct error *err);
/* Which files have live rows after an edit, from one ordinal up to another. Each row is an ordinal.
 */
MUST_USE bool files_live(struct db *db, int32_t table, int64_t edit, int64_t first, int64_t end,
                         struct row *ordinals, struct error *err);
/* Moves `ordinal` on to the first of those, or to `end`. Before any edit, all that are kept live.
 */
MUST_USE bool files_next_live(struct db *db, int32_t table, int64_t edit, int64_t *ordinal,
                              int64_t end, struct error *err);
/* The bytes of inline files, in the array's order. */
MUST_USE bool files_content(struct db *db, int32_t table, struct param_array *ordinals,
                            struct row *contents, struct error *err);
/* Which files are inline, from one ordinal up to another. Each row is an ordinal. */
MUST_USE bool files_inline(struct db *db, int32_t table, int64_t first, int64_t end,
                           struct row *ordinals, struct error *err);
/* The statistics of up to `limit` files from an ordinal on. One that is gone has a NULL `data`. */
MUST_USE bool files_stats(struct db *db, int32_t table, int64_t first, size_t limit,
                          struct bytes **stats, size_t *count, struct error *err);
/* Replaces its statistics with what a scan found, unless another has. */
MUST_USE bool files_set_measured(struct db *db, int32_t table, int64_t ordinal,
                                 struct bytes measured, struct error *err);
/* Records why a file cannot be read. ERR_STALE if that is because the table no longer has it. */
MUST_USE bool files_report(struct db *db, int32_t table, const struct file *file, const char *cause,
                           struct error *err);
/* Reads the stored form of a set of rows. */
MUST_USE bool stored_rows_take(struct arena *arena, struct bytes *stored, struct row_set *rows,
                               struct error *err);

#endif
