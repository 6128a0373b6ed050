/* A set of columns, in the order of their ids. Pure. */
#ifndef TARN_EXPR_COLUMN_SET_H
#define TARN_EXPR_COLUMN_SET_H

#include "expr/predicate.h"

/* Starts zeroed. */
struct column_set {
    const struct column **items;
    size_t count;
};

/* These do nothing for a column whose id is there already. */
void column_set_add(struct arena *arena, struct column_set *set, const struct column *column);
/* Adds the columns that a predicate tests or compares. */
void column_set_add_tested(struct arena *arena, struct column_set *set,
                           const struct predicate *predicate);
/* Adds the top-level columns of a schema. */
void column_set_add_schema(struct arena *arena, struct column_set *set,
                           const struct column *schema);

/* The top-level columns that are its members, or hold them. */
struct column_set column_set_tops(struct arena *arena, struct column_set set);
/* Gives a schema of those of another's top-level columns that are in the set, in their order. */
const struct column *column_set_select(struct arena *arena, struct column_set set,
                                       const struct column *schema);
bool column_set_has(struct column_set set, int id);

#endif
