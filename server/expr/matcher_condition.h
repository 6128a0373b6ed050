/*
 * The tree that a matcher is made of. Only the matcher's own files look inside a condition.
 *
 * Terms:
 *   A *row* is an array of cells, one for each value that the predicate tests.
 *   A *test* is a condition of kind WITHIN. It asks whether one cell is in a set of values.
 *   A *junction* is an ALL or an ANY, and the conditions that it joins are its *terms*.
 *   A term *decides* a row if it is true in an ANY or false in an ALL, because the other terms
 *   then no longer matter.
 *   A term's *bounds* in a cell enclose the values that the cell has in every row that the term
 *   decides. In an ANY, the term `a = 1 AND b = 2` has the bounds [1, 2) in a.
 *
 * Invariants:
 *   1. Every cell that a condition names lies within the row. matcher_read checks this.
 *   2. Bounds may be wider than they need be, but never narrower. So an index or a Bloom filter
 *      only skips terms that could not decide the row, and changes no outcome.
 *   3. Nothing changes once matcher_read has returned, so threads can share a matcher.
 */
#ifndef TARN_EXPR_MATCHER_CONDITION_H
#define TARN_EXPR_MATCHER_CONDITION_H

#include "expr/value.h"

/* These numbers are part of the encoding that matcher.h describes. */
enum condition_kind { CONDITION_ALL, CONDITION_ANY, CONDITION_WITHIN };

struct cell {
    struct value value;
    bool is_null;
};

struct condition {
    enum condition_kind kind;
    const struct bloom_filter *bloom; /* NULL unless the condition is a long list */

    /* A junction has these. */
    struct condition *terms;
    size_t count;
    const struct index_node *index; /* NULL if there are no terms */

    /* A test has these. */
    size_t cell;
    struct range_set values;
    bool nulls; /* the outcome for a cell that is NULL */
};

struct term_bounds {
    struct range values;
    bool nulls; /* the term may decide a row in which the cell is NULL */
};

/*
 * Gives the conditions that must all come out true for a term to decide an ANY, or all false for
 * it to decide an ALL. `in_any` says which kind of junction holds the term.
 */
const struct condition *term_parts(const struct condition *term, bool in_any, size_t *count);
struct term_bounds term_bounds(const struct condition *term, bool in_any, size_t cell);

#endif
