/* Builds a chunk's dictionary, a page of values at a time. Pure, and private to this folder. */
#ifndef TARN_PARQUET_DICTIONARY_H
#define TARN_PARQUET_DICTIONARY_H

#include "base/bytes.h"

/* Starts with `values.arena` set. */
struct dictionary {
    struct buf values; /* `count` of them, as PLAIN has them */
    size_t count;

    /* The rest is private. */
    size_t width;
    struct dictionary_slot *slots;
    size_t slot_count, capacity;
};

/* Empties it for a chunk of about `count` values, whose width is as plain_width gives it. */
void dictionary_begin(struct dictionary *dictionary, size_t width, size_t count);

/*
 * Gives an index to each of some PLAIN values. False if the dictionary would then have more than
 * `max_size` bytes, or too many values. It is then as it was, but cannot take any more.
 */
MUST_USE bool dictionary_add(struct dictionary *dictionary, struct bytes values, size_t max_size,
                             uint32_t *indexes);

#endif
