/* Some rows of some of a table's files. */
#ifndef TARN_CATALOG_POSITIONS_H
#define TARN_CATALOG_POSITIONS_H

#include "base/row_set.h"
#include "db/param.h"

struct file_positions {
    int64_t ordinal;
    struct row_set rows;
};

/* Starts zeroed. */
struct position_list {
    struct file_positions *items;
    size_t count;
};

/* Leaves out one without rows. */
void position_list_add(struct arena *arena, struct position_list *selections, int64_t ordinal,
                       struct row_set rows);
/* Puts them in the order of their ordinals, with one for each file. */
void position_list_merge(struct arena *arena, struct position_list *selections);
struct param_array position_list_ordinals(struct arena *arena, struct position_list selections);

#endif
