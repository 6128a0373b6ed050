/*
 * A k-d tree of the bounds of a junction's terms, so that a row is tested against only the few
 * terms that could decide it. Private to the matcher; matcher_condition.h defines the words.
 *
 * Each term of the junction lies in exactly one leaf. A leaf has at least one term, and an inner
 * node has none. A subtree without terms is NULL.
 */
#ifndef TARN_EXPR_MATCHER_INDEX_H
#define TARN_EXPR_MATCHER_INDEX_H

#include "expr/matcher_condition.h"

struct index_node {
    /* A leaf has these. */
    const struct condition *terms;
    size_t count;

    /* An inner node divides its terms by their bounds in one cell. */
    size_t cell;
    struct value pivot;
    const struct index_node *below;    /* for rows whose cell is less than the pivot */
    const struct index_node *above;    /* for rows whose cell is the pivot or greater */
    const struct index_node *spanning; /* for every row */
    bool takes_nulls; /* a row whose cell is NULL visits both `below` and `above`, not neither */
};

/* Reorders the junction's terms, and points into them. Gives NULL if there are none. */
const struct index_node *index_of_junction(struct arena *arena, struct condition *junction);

#endif
