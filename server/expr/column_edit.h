/*
 * Changes a struct's fields in place, in a tree from schema_copy. Thousands of changes take
 * no more memory than what they add. A change moves the fields behind it, so pointers to
 * them do not last.
 */
#ifndef TARN_EXPR_COLUMN_EDIT_H
#define TARN_EXPR_COLUMN_EDIT_H

#include "expr/column.h"

/* Puts a finished column among the fields of its `parent`, unless one has its name. */
MUST_USE bool column_insert(struct arena *arena, struct column column, size_t place,
                            struct error *err);
/* Gives what it took out, which can be inserted again. */
struct column column_remove(struct arena *arena, struct column *column);
MUST_USE bool column_rename(struct arena *arena, struct column *column, struct name name,
                            struct error *err);

#endif
