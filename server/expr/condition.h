/* The inside of a matcher, which matcher.c reads and tests, and matcher_index.c speeds up. */
#ifndef TARN_EXPR_CONDITION_H
#define TARN_EXPR_CONDITION_H

#include "expr/matcher.h"

/* Where a junction finds the terms that can decide a row. Each term is under just one leaf. */
struct branch {
    const struct matcher *terms; /* of a leaf */
    size_t count;
    /* A row goes to one of these two, as its cell is below the pivot or not. */
    const struct branch *below, *from;
    size_t cell;
    struct value pivot;
    bool takes_nulls;          /* a row whose cell is NULL goes to both, and not to neither */
    const struct branch *rest; /* every row goes here too. Each of the three may be NULL. */
};

/* A Bloom filter of the few values that a long list names, which spares most rows the search. */
struct screen {
    uint8_t *bits; /* NULL if there is none */
    int shift;     /* from a hash to its bit */
    bool others_pass;
};

struct matcher {
    enum condition_kind kind;
    struct matcher *terms;
    size_t count;
    const struct branch *index;

    size_t cell;
    struct range_set values;
    bool nulls;
    struct screen screen;
};

/* Builds the index of a junction, whose terms it puts in another order. */
const struct branch *matcher_index(struct arena *arena, struct matcher *junction);

struct screen screen_build(struct arena *arena, struct range_set values);
/* False only for a value that the list does not name. */
bool screen_may_name(const struct screen *screen, const struct value *value);

#endif
