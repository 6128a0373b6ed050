#include "expr/spelled_float.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A double holds each of these exactly. */
static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static double parse(const char *text, enum type_kind kind)
{
    return kind == TYPE_FLOAT ? strtof(text, NULL) : strtod(text, NULL);
}

/* Any number at all, by way of its text. */
static enum fit nearest_by_text(const struct spelled_number *number, enum type_kind kind,
                                double *nearest)
{
    char digits[DECIMAL_MAX_DIGITS + 1] = "", text[2 * sizeof(digits)];
    uint128 rest = number->digits;

    for (int i = number->count; i--; rest /= 10)
        digits[i] = (char)('0' + rest % 10);
    snprintf(text, sizeof(text), "%se%d", digits, number->exponent);
    *nearest = parse(text, kind);
    if (isinf(*nearest))
        return FIT_OUT_OF_RANGE;

    /* Zeros that only pad a number, as in 1.100000000000000000, claim no precision. */
    int count = number->count;
    while (digits[count - 1] == '0')
        count--;
    snprintf(text, sizeof(text), "%#.*e", count - 1, *nearest);

    /* At a power of two, the closest spelling may be a neighbour's, so programs write the next. */
    bool is_same = text[0] == digits[0] && strncmp(text + 2, digits + 1, (size_t)count - 1) == 0;
    return (is_same || parse(text, kind) != *nearest) && !number->is_cut ? FIT_EXACT : FIT_ROUNDED;
}

/*
 * Programs write doubles with 16 or 17 digits, and text is too slow a way for a file full of them.
 * Division rounds such a number twice, so integers then show how far off the quotient is. False
 * where the nearest double or the fit is in doubt.
 */
static bool nearest_by_remainder(uint64_t digits, int places, double *nearest)
{
    enum { FRACTION_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 + FRACTION_BITS };
    const uint64_t one = UINT64_C(1) << FRACTION_BITS;
    union {
        double real;
        uint64_t bits;
    } quotient = {(double)(int64_t)digits / powers[places]};
    uint64_t fraction = quotient.bits % one;
    int shift = BIAS - (int)(quotient.bits / one) - places;

    if (shift < 0 || fraction < 2 || fraction > one - 2) /* doubles are unevenly spaced there */
        return false;

    /* In these units, doubles are five to the `places` apart, and spellings two to the `shift`. */
    int64_t spacing = (int64_t)(powers[places] / (double)(1 << places));
    int64_t error = (int64_t)(((int128)digits << shift) - (int128)(one + fraction) * spacing);
    int step = (2 * error > spacing) - (2 * error < -spacing);

    quotient.bits += (uint64_t)step;
    *nearest = quotient.real;
    error = llabs(error - step * spacing);
    return 2 * error < spacing && 2 * error < INT64_C(1) << shift;
}

static enum fit nearest_magnitude(const struct spelled_number *number, enum type_kind kind,
                                  double *nearest)
{
    uint64_t digits = (uint64_t)number->digits;
    int places = -number->exponent;

    if (number->digits == 0) {
        *nearest = 0;
        return FIT_EXACT;
    }
    if (places < 0 || places >= (int)COUNT_OF(powers))
        return nearest_by_text(number, kind, nearest);
    if (number->count <= (kind == TYPE_FLOAT ? FLT_DIG : DBL_DIG)) {
        *nearest = (double)digits / powers[places];
        return FIT_EXACT;
    }
    if (kind == TYPE_DOUBLE && number->count <= DBL_DECIMAL_DIG &&
        nearest_by_remainder(digits, places, nearest))
        return FIT_EXACT;
    return nearest_by_text(number, kind, nearest);
}

enum fit spelled_number_float(const struct spelled_number *number, enum type_kind kind,
                              double *nearest)
{
    if (number->special != 0) {
        *nearest = number->special;
        return FIT_EXACT;
    }

    enum fit fit = nearest_magnitude(number, kind, nearest);
    if (number->is_negative)
        *nearest = -*nearest;
    return fit;
}
