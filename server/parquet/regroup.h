/*
 * Writes a file that a worker wrote again, with row groups of given sizes and in a given shape.
 * DuckDB can do neither, and splicing needs both. Values are moved as their bytes, a page at a
 * time.
 *
 * What a *regrouped* file is known for:
 *   1. A chunk's pages and dictionary hold the values of its own rows, and nothing else.
 *   2. Each chunk's statistics were measured from those values, so they can prove a policy.
 *   3. Its fields carry the ids of their columns.
 *   4. If its row groups end at some columns' values, the edges tell of those values. A note in its
 *      footer then has the columns' ids, with a comma after each.
 */
#ifndef TARN_PARQUET_REGROUP_H
#define TARN_PARQUET_REGROUP_H

#include "expr/column.h"
#include "parquet/footer.h"

/* The rows of each row group, none of which is empty. */
struct group_sizes {
    int64_t *items;
    size_t count;
};

/* Those that a file has. */
struct group_sizes group_sizes_of(struct arena *arena, const struct footer *footer);

/* A file that a worker wrote, whose fields are bound to its columns. */
struct written_file {
    struct bytes bytes;
    struct footer footer;
};

struct regrouper;

struct regroup_format {
    const struct footer *shape;
    const struct column *names; /* NULL for a file that only Tarn will read as it is */
    struct bytes preamble;      /* goes before the first chunk */
    struct bytes grouped_by;    /* that note, for a file of a table */
    bool is_dense;              /* zstd in place of Snappy, which cannot shorten a hash in hex */
};

struct regrouper *regrouper_new(struct arena *arena, struct regroup_format format);
/* Writes a file's rows to `fd`, as the next row groups. It must have the shape's columns. */
MUST_USE bool regrouper_add(struct regrouper *regrouper, const struct written_file *file,
                            struct group_sizes sizes, int fd, struct error *err);
MUST_USE bool regrouper_end(struct regrouper *regrouper, int fd, struct error *err);

#endif
