/*
 * An unsigned 64-bit number, rounded to a 16-bit float with ten bits after its leading one. Below
 * 2,048 a small float is the integer itself. Stored zone maps hold these, so the form is fixed.
 */
#ifndef TARN_STATS_SMALL_FLOAT_H
#define TARN_STATS_SMALL_FLOAT_H

#include "base/macros.h"

enum {
    SMALL_FLOAT_FRACTION_BITS = 10,
    SMALL_FLOAT_ONE = 1 << SMALL_FLOAT_FRACTION_BITS, /* the leading one */
    SMALL_FLOAT_OVERFLOW = (65 - SMALL_FLOAT_FRACTION_BITS) * SMALL_FLOAT_ONE
};

static inline uint64_t small_float_value(uint16_t small)
{
    int exponent = small / SMALL_FLOAT_ONE, fraction = small % SMALL_FLOAT_ONE;

    if (small >= SMALL_FLOAT_OVERFLOW)
        return UINT64_MAX;
    if (exponent == 0)
        return small;
    return (uint64_t)(SMALL_FLOAT_ONE + fraction) << (exponent - 1);
}

static inline uint16_t small_float_round_down(uint64_t number)
{
    int dropped_bits = 63 - __builtin_clzll(number | SMALL_FLOAT_ONE) - SMALL_FLOAT_FRACTION_BITS;

    return (uint16_t)((uint64_t)dropped_bits * SMALL_FLOAT_ONE + (number >> dropped_bits));
}

static inline uint16_t small_float_round_up(uint64_t number)
{
    uint16_t below = small_float_round_down(number);

    return (uint16_t)(below + (small_float_value(below) < number));
}

#endif
