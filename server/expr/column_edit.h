/*
 * Changes a struct's fields in place, in a tree from schema_copy, so that thousands of changes
 * take no more memory than what they add. A change may move the struct's fields, so pointers to
 * them are not valid afterwards.
 */
#ifndef TARN_EXPR_COLUMN_EDIT_H
#define TARN_EXPR_COLUMN_EDIT_H

#include "expr/column.h"

/* Puts a finished column among the fields of its `parent`. Refuses a name that one of them has. */
MUST_USE bool column_insert(struct arena *arena, struct column column, size_t position,
                            struct error *err);
/* Gives the column that it took out, which can be inserted again. */
struct column column_remove(struct arena *arena, struct column *column);
MUST_USE bool column_rename(struct arena *arena, struct column *column, struct name name,
                            struct error *err);

#endif
