/* The inside of a matcher, which matcher.c reads and tests. Its index and its screens speed it up.
 */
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

enum { SCREEN_MAX_CELLS = 8 };

/* A Bloom filter of the values, or the keys of several cells, that a long condition lists. */
struct screen {
    size_t cells[SCREEN_MAX_CELLS], width;
    uint8_t *bits;
    int shift;        /* from a hash to its bit */
    bool others_pass; /* the outcome for a row that it does not list */
};

struct matcher {
    enum condition_kind kind;
    struct matcher *terms;
    size_t count;
    const struct branch *index;
    const struct screen *screen; /* or NULL */

    size_t cell;
    struct range_set values;
    bool nulls;
};

/*
 * A term *decides* a row if it is true in an ANY, or false in an ALL. `a = 1 AND b = 2` can decide
 * an ANY only where a is 1: that is its *reach* in a.
 */
struct reach {
    struct range values;
    bool nulls;
};

/* matcher_index.c */

/* The conditions that must each come out as the term does, for it to decide. */
const struct matcher *term_parts(const struct matcher *term, bool in_any, size_t *count);
struct reach term_reach(const struct matcher *term, bool in_any, size_t cell);
/* Builds the index of a junction, whose terms it puts in another order. */
const struct branch *matcher_index(struct arena *arena, struct matcher *junction);

/* matcher_screen.c */

/* Each gives NULL for a condition that is short, or is no list. */
const struct screen *screen_of_test(struct arena *arena, const struct matcher *test);
const struct screen *screen_of_junction(struct arena *arena, const struct matcher *junction);
/* False only for a row that is not listed, and has no NULL in the screen's cells. */
bool screen_may_name(const struct screen *screen, const struct cell *row);

#endif
