/* Some rows of some of a table's files. */
#ifndef TARN_CATALOG_SELECTION_H
#define TARN_CATALOG_SELECTION_H

#include "base/row_set.h"
#include "db/param.h"

struct selection {
    int64_t ordinal;
    struct row_set rows;
};

/* Starts zeroed. */
struct selections {
    struct selection *items;
    size_t count;
};

/* Leaves out one without rows. */
void selections_add(struct arena *arena, struct selections *selections, int64_t ordinal,
                    struct row_set rows);
/* Puts them in the order of their ordinals, with one for each file. */
void selections_merge(struct arena *arena, struct selections *selections);
struct param_array selections_ordinals(struct arena *arena, struct selections selections);

#endif
