/*
 * Tests rows against a predicate, at a cost for each row that grows with the logarithm of a list's
 * length. DuckDB plans a long condition in more than linear time, so the daemon sends a predicate
 * to the worker as data, and the worker's SQL calls this. Pure.
 *
 * As it is sent, in varints, a condition is its kind and then:
 *   ALL, ANY  a count, and that many conditions
 *   WITHIN    a cell's place in the row, whether NULL passes, a count of ranges, and for each its
 *             start, whether it holds just that, and otherwise its end
 */
#ifndef TARN_EXPR_MATCHER_H
#define TARN_EXPR_MATCHER_H

#include "expr/value.h"

enum condition_kind { CONDITION_ALL, CONDITION_ANY, CONDITION_WITHIN };

struct cell {
    struct value value;
    bool is_null;
};

struct matcher;

/* The conditions that a junction joins must follow it. */
void matcher_write_junction(struct buf *out, enum condition_kind kind, size_t count);
/* Takes a normalized set. */
void matcher_write_test(struct buf *out, size_t cell, struct range_set values, bool nulls);

/* For rows of `width` cells. NULL if it is damaged. It borrows nothing. */
const struct matcher *matcher_read(struct arena *arena, struct bytes written, size_t width);
bool matcher_test(const struct matcher *matcher, const struct cell *row);

#endif
