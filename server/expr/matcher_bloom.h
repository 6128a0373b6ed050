/*
 * A Bloom filter of what a long condition lists: the values of a test, or the keys of a junction,
 * which may span several cells. Most rows are not in such a list, and one hash spares them the
 * search. Private to the matcher; matcher_condition.h defines the words.
 */
#ifndef TARN_EXPR_MATCHER_BLOOM_H
#define TARN_EXPR_MATCHER_BLOOM_H

#include "expr/matcher_condition.h"

enum { BLOOM_MAX_CELLS = 8 };

struct bloom_filter {
    size_t cells[BLOOM_MAX_CELLS], width; /* the cells that make up a key */
    uint8_t *bits;
    int shift;          /* a hash, shifted right by this, is the number of its bit */
    bool unlisted_pass; /* the condition's outcome for a row that it does not list */
};

/* Each gives NULL for a condition that is short, or that is not a list. */
const struct bloom_filter *bloom_of_test(struct arena *arena, const struct condition *test);
const struct bloom_filter *bloom_of_junction(struct arena *arena, const struct condition *junction);
/* False only for a row that is not listed, and that has no NULL in its key. */
bool bloom_may_list(const struct bloom_filter *bloom, const struct cell *row);

#endif
