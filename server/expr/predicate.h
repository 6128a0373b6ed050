/*
 * What a filter means: the set of rows for which it is true. Pruning, proofs and the worker's SQL
 * all work from this one form. Pure.
 *
 * Terms:
 *   A *test* is a predicate of kind WITHIN. It asks whether one column is in a set of values.
 *   A *junction* is an ALL or an ANY, and the predicates that it joins are its *terms*.
 *   The *constants* TRUE and FALSE are the ALL and the ANY without terms.
 *
 * Invariants:
 *   1. There is no NOT. Binding pushes it down to the tests, where it complements a set of values.
 *      SQL's "unknown" then acts as false does, so no user needs three-valued logic.
 *   2. A junction has no column, and a test or a comparison has no terms.
 *   3. A test's set of values is normalized, as value.h defines it.
 *   4. Among the terms of a junction from predicate_join there is no constant, and at most one
 *      test of each column.
 *
 * A predicate is passed by value and its terms and ranges are shared, so nothing changes them once
 * they are built. It borrows its columns, so the schema must outlive it.
 */
#ifndef TARN_EXPR_PREDICATE_H
#define TARN_EXPR_PREDICATE_H

#include "base/crypto.h"
#include "expr/filter.h"

/* These numbers are part of predicate_digest, whose results are stored. */
enum predicate_kind {
    PREDICATE_ALL,    /* true when it has no terms */
    PREDICATE_ANY,    /* false when it has no terms */
    PREDICATE_WITHIN, /* the column's value is in `values`, or is NULL and `nulls` is set */
    PREDICATE_COMPARE /* two columns; statistics can say nothing of it */
};

struct predicate {
    enum predicate_kind kind;

    /* A junction has these. */
    struct predicate *terms;
    size_t count;

    /* A test has these. */
    const struct column *column;
    struct range_set values;
    bool nulls;

    /* A comparison has `column` on its left, and these. It is false where either is NULL. */
    const struct column *other;
    enum comparison comparison;
    bool negated;
};

#define PREDICATE_TRUE ((struct predicate){.kind = PREDICATE_ALL})
#define PREDICATE_FALSE ((struct predicate){.kind = PREDICATE_ANY})

/* Gives ALL or ANY of the terms, with constants folded and the tests of each column merged. */
struct predicate predicate_join(struct arena *arena, enum predicate_kind kind,
                                const struct predicate *terms, size_t count);
/*
 * Simplifies an ANY that has terms to a predicate that holds for no fewer rows, with one test for
 * each column that all of the terms test. `a = 1 AND b = 5 OR a = 3 AND b = 7` gives
 * `a IN (1, 3) AND b IN (5, 7)`.
 */
struct predicate predicate_outline(struct arena *arena, const struct predicate *any);
/* The copy still borrows the columns, and the bytes of the values. */
struct predicate predicate_copy(struct arena *arena, struct predicate predicate);
bool predicate_is_true(const struct predicate *predicate);
/* Predicates with the same digest select the same rows. */
struct digest predicate_digest(struct arena *arena, const struct predicate *predicate);

#endif
