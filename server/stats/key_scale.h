/*
 * Turns one column's values into 64-bit *keys*, which is what a zone map compares. A greater value
 * never has a smaller key, though different values may share one. Pure. Stored zone maps hold such
 * keys, so the way in which they are made must not change.
 */
#ifndef TARN_STATS_KEY_SCALE_H
#define TARN_STATS_KEY_SCALE_H

#include "expr/value.h"

struct key_range {
    uint64_t low, high; /* both included */
};

struct key_scale {
    struct range frame; /* values below it have the lowest key, and those above it the highest */
    bool is_bytes;

    /* key_scale_fit sets these, so that the keys spread over the frame. */
    size_t prefix_size; /* of the bytes that all values in the frame begin with */
    int shift;          /* the low bits that are dropped from a number's distance into the frame */
};

void key_scale_fit(struct key_scale *scale);
/* Gives a range that has the key of every value in `range`. */
struct key_range key_scale_range(const struct key_scale *scale, struct range range);

#endif
