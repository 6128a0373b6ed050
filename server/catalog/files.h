/* A table's data files. What is read lives as long as the session's arena. */
#ifndef TARN_CATALOG_FILES_H
#define TARN_CATALOG_FILES_H

#include "db/db.h"
#include "store/store.h"

struct file {
    int64_t ordinal, added, size, rows;
    struct object_key key;
    int32_t mapping;
    struct bytes stats; /* the footer's claims, unless the file was scanned at its commit */
    bool is_measured;
    struct bytes measured; /* what a scan found */
};

/* Those of `ordinals`, an array of bigint, that are alive at a version. In order. */
MUST_USE bool files_alive(struct db *db, int32_t table, int64_t version,
                          struct param_array *ordinals, struct file **files, size_t *count,
                          struct error *err);
/* The statistics of up to `limit` files from an ordinal on, alive or not. */
MUST_USE bool files_stats(struct db *db, int32_t table, int64_t first, size_t limit,
                          struct bytes **stats, size_t *count, struct error *err);
MUST_USE bool files_set_measured(struct db *db, int32_t table, int64_t ordinal,
                                 struct bytes measured, struct error *err);

#endif
