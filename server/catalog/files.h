/* A table's data files, and their live rows. What is read lives as long as the session's arena. */
#ifndef TARN_CATALOG_FILES_H
#define TARN_CATALOG_FILES_H

#include "base/row_set.h"
#include "catalog/catalog.h"
#include "store/store.h"

struct file {
    int64_t ordinal, added, size, rows;
    struct object_key key;
    bool is_inline;       /* its bytes are in the database, and it has no key */
    struct bytes content; /* those bytes, until it has been committed */
    int32_t mapping;
    struct bytes stats; /* the footer's claims, unless the file was scanned at its commit */
    bool is_measured;
    struct bytes measured; /* what a scan found */
};

/* Some rows of a file. */
struct piece {
    struct file file;
    struct row_set rows;
    const struct mapping *mapping; /* set by whoever needs it */
};

/* The rows that are alive after one edit and, unless that is NO_EDIT, are not after another. */
struct liveness {
    int64_t after, not_after;
};

enum { NO_EDIT = -1 };

/* Those of `ordinals`, an array of bigint, that have such rows. In the array's order. */
MUST_USE bool files_alive(struct db *db, int32_t table, struct liveness when,
                          struct param_array *ordinals, struct piece **pieces, size_t *count,
                          struct error *err);
/* How many rows a file was written with. */
MUST_USE bool files_rows(struct db *db, int32_t table, int64_t ordinal, int64_t *rows,
                         struct error *err);
/* The bytes of inline files, in the array's order. */
MUST_USE bool files_content(struct db *db, int32_t table, struct param_array *ordinals,
                            struct row *contents, struct error *err);
/* Which files are inline, from one ordinal up to another. Each row is an ordinal. */
MUST_USE bool files_inline(struct db *db, int32_t table, int64_t first, int64_t end,
                           struct row *ordinals, struct error *err);
/* The statistics of up to `limit` files from an ordinal on, alive or not. */
MUST_USE bool files_stats(struct db *db, int32_t table, int64_t first, size_t limit,
                          struct bytes **stats, size_t *count, struct error *err);
MUST_USE bool files_set_measured(struct db *db, int32_t table, int64_t ordinal,
                                 struct bytes measured, struct error *err);
/* Reads the stored form of a set of rows. */
MUST_USE bool stored_rows_take(struct arena *arena, struct bytes *stored, struct row_set *rows,
                               struct error *err);

#endif
