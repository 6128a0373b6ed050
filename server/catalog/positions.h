/* A position list names some rows of a table, by their files' ordinals and their places there. */
#ifndef TARN_CATALOG_POSITIONS_H
#define TARN_CATALOG_POSITIONS_H

#include "base/row_set.h"
#include "db/db.h"
#include "metadata/lineage.h"

struct file_positions {
    int64_t ordinal;
    struct row_set rows;
};

/* Starts zeroed. */
struct position_list {
    struct file_positions *items;
    size_t count;
};

/* Does nothing if there are no rows. */
void position_list_add(struct arena *arena, struct position_list *positions, int64_t ordinal,
                       struct row_set rows);
/* Sorts the list by ordinal, and unites the items of each file. */
void position_list_merge(struct arena *arena, struct position_list *positions);
struct ordinals position_list_ordinals(struct arena *arena, struct position_list positions);
/* Whether each of the rows is still in its file: none has been erased, and no file has expired. */
MUST_USE bool position_list_is_intact(struct db *db, struct arena *arena, struct lineage lineage,
                                      struct position_list positions, bool *is_intact,
                                      struct error *err);

#endif
