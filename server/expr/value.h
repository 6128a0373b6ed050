/*
 * Values, in the one order that filters and statistics share, and sets of them. Pure.
 *
 * A string, binary or uuid is its bytes, which the value borrows. Any other value is an ordinal: an
 * integer that sorts as the value does. That is the number itself, a decimal's digits, a count of
 * days or of a type's units since 1970, or a float's rank among the doubles, with NaN on top.
 */
#ifndef TARN_EXPR_VALUE_H
#define TARN_EXPR_VALUE_H

#include "base/bytes.h"
#include "expr/type.h"

struct value {
    int128 ordinal; /* zero for a type of bytes */
    struct bytes bytes;
};

#define ORDINAL_MAX ((int128)(~(uint128)0 >> 1))
/* Below and above every value of every type. */
#define VALUE_BOTTOM ((struct value){.ordinal = -ORDINAL_MAX})
#define VALUE_TOP ((struct value){.ordinal = ORDINAL_MAX})

/* Inline because a scan calls it several times for each row. */
static inline int value_compare(struct value a, struct value b)
{
    if (a.ordinal != b.ordinal)
        return a.ordinal < b.ordinal ? -1 : 1;
    return bytes_compare(a.bytes, b.bytes);
}

bool value_is_finite(struct value value); /* neither bottom nor top */
struct value value_of_double(double number);
double value_to_double(struct value value);
/* The least value above these bytes. */
struct value value_after(struct arena *arena, struct bytes bytes);
/* The least value above everything that starts with these bytes. */
struct value value_after_prefix(struct arena *arena, struct bytes prefix);

/* The half-open range [start, end). */
struct range {
    struct value start, end;
};

#define RANGE_ALL ((struct range){VALUE_BOTTOM, VALUE_TOP})

/* Gives the range of just this value. Empty bytes would be taken for the ordinal 0. */
struct range range_of_one(struct arena *arena, struct value value);
bool range_is_one(struct range range);

/* A set is *normalized* if its ranges are in order, none is empty and no two touch. */
struct range_set {
    struct range *ranges;
    size_t count;
};

void range_set_add(struct arena *arena, struct range_set *set, struct range range);
/* Also makes an end that is at or past the type's limit infinite, so equal sets look alike. */
void range_set_normalize(struct range_set *set, struct type type);

/* The functions below need normalized sets. */
struct range_set range_set_complement(struct arena *arena, struct range_set set);
/* The index of the first range that ends above `value`, or the count. */
size_t range_set_search(struct range_set set, struct value value);
bool range_set_holds(struct range_set set, struct value value);
bool range_set_overlaps(struct range_set set, struct range range);
bool range_set_covers(struct range_set set, struct range range);

#endif
