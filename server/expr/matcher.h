/*
 * Tests rows against a predicate, at a cost for each row that grows with the logarithm of a list's
 * length. DuckDB takes more than linear time to plan a long condition, so the daemon encodes a
 * predicate as data, and the worker decodes it to a matcher that its SQL calls. Pure.
 *
 * The encoding is a run of varints. A condition is its kind, followed by:
 *   ALL, ANY  a count, and that many conditions
 *   WITHIN    the cell's position in the row, whether NULL passes, and a count of ranges; then
 *             each range's start, whether it holds only that value, and if not, its end
 */
#ifndef TARN_EXPR_MATCHER_H
#define TARN_EXPR_MATCHER_H

#include "expr/matcher_condition.h"

struct matcher;

/* Writes an ALL or an ANY. The caller writes its `count` terms next. */
void matcher_write_junction(struct buf *out, enum condition_kind kind, size_t count);
/* The set must be normalized. */
void matcher_write_test(struct buf *out, size_t cell, struct range_set values, bool nulls);

/* Decodes a matcher for rows of `width` cells, or gives NULL for damaged bytes. It borrows none. */
const struct matcher *matcher_read(struct arena *arena, struct bytes written, size_t width);
bool matcher_test(const struct matcher *matcher, const struct cell *row);

#endif
