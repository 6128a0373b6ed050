/*
 * What a filter means: the set of rows for which it is true.
 *
 * NOT is pushed down to the leaves, where it complements a set of values. Without NOT, SQL's
 * "unknown" acts just as false does, so nothing that uses a predicate needs three-valued logic.
 */
#ifndef TARN_EXPR_PREDICATE_H
#define TARN_EXPR_PREDICATE_H

#include "base/crypto.h"
#include "expr/filter.h"

enum predicate_kind {
    PREDICATE_ALL,    /* true when it has no terms */
    PREDICATE_ANY,    /* false when it has no terms */
    PREDICATE_WITHIN, /* the column's value is in `values`, or is NULL and `nulls` is set */
    PREDICATE_COMPARE /* two columns; statistics can say nothing of it */
};

struct predicate {
    enum predicate_kind kind;
    struct predicate *terms;
    size_t count;
    const struct column *column;
    struct range_set values;
    bool nulls;
    const struct column *other;
    enum comparison comparison;
    bool negated;
};

#define PREDICATE_TRUE ((struct predicate){.kind = PREDICATE_ALL})
#define PREDICATE_FALSE ((struct predicate){.kind = PREDICATE_ANY})

struct bindings {
    const char *principal;
    const json_t *attributes;
    /*
     * Engines disagree on whether 0.1 beside a float column is a float or a double. Tarn reads it
     * as a double; with this set, the predicate holds for a row that either reading accepts.
     */
    bool either_float;
};

MUST_USE bool predicate_bind(struct arena *arena, const struct filter *filter,
                             const struct bindings *bindings, struct predicate *predicate,
                             struct error *err);
/* Keeps only those of `rows` that match a request's "filter", which may be NULL. */
MUST_USE bool predicate_narrow(struct arena *arena, const struct column *schema, json_t *filter,
                               bool either_float, struct predicate *rows, struct error *err);

/* ALL or ANY of the terms, with constants folded and tests of one column merged. */
struct predicate predicate_join(struct arena *arena, enum predicate_kind kind,
                                const struct predicate *terms, size_t count);
/*
 * For an ANY: a predicate that holds of no fewer rows, with one test for each column that all of
 * its terms test. `a = 1 AND b = 5 OR a = 3 AND b = 7` gives `a IN (1, 3) AND b IN (5, 7)`.
 */
struct predicate predicate_outline(struct arena *arena, const struct predicate *any);
/* It borrows the columns, and the values' bytes. */
struct predicate predicate_copy(struct arena *arena, struct predicate predicate);
bool predicate_is_true(const struct predicate *predicate);
/* Predicates with the same digest select the same rows. */
struct digest predicate_digest(struct arena *arena, const struct predicate *predicate);

#endif
