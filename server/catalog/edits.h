/* A table's edits: the commits that may delete rows or bring them back, numbered from 1. */
#ifndef TARN_CATALOG_EDITS_H
#define TARN_CATALOG_EDITS_H

#include "catalog/files.h"

struct edit {
    int64_t version;
    int64_t first_ordinal; /* files from here on came with it, or after it */
    bool revives;
    int64_t moved_into; /* of a compaction, which changes no row: the count of its files */
};

MUST_USE bool edits_get(struct db *db, int32_t table, int64_t number, struct edit *edit,
                        struct error *err);
/* Up to `limit` files that an edit touched, from an ordinal on. Each row is an ordinal. */
MUST_USE bool edits_files(struct db *db, int32_t table, int64_t number, int64_t first, size_t limit,
                          struct row *ordinals, struct error *err);
/* Adds to an array of bigint the files below `end` that the edits after one have touched. */
MUST_USE bool edits_files_since(struct db *db, int32_t table, int64_t number, int64_t end,
                                struct param_array *ordinals, struct error *err);
/* The compactions in a range of edits that emptied any of some files, newest first. */
MUST_USE bool edits_that_moved(struct db *db, int32_t table, struct param_array *ordinals,
                               int64_t after, int64_t last, struct row *numbers, struct error *err);
/* A compaction's record, as in moves.h. */
MUST_USE bool edits_moves(struct db *db, int32_t table, int64_t number, struct bytes *moves,
                          int64_t *first_output, struct error *err);
/* The version that last deleted any of these rows of a file, or 0 if that has expired. */
MUST_USE bool edits_blame(struct db *db, int32_t table, int64_t ordinal, struct row_set rows,
                          int64_t *version, struct error *err);

#endif
