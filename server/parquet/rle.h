/*
 * Parquet's hybrid of runs and bit-packing, in which pages hold their levels and their dictionary
 * indexes. Pure, and private to this folder.
 */
#ifndef TARN_PARQUET_RLE_H
#define TARN_PARQUET_RLE_H

#include "base/bytes.h"

enum { RLE_MAX_WIDTH = 32 };

/* Starts as `{bytes, width}`. With a width of 0 there need be no bytes: every number is 0. */
struct rle_reader {
    struct bytes rest;
    unsigned width; /* of a number, in bits */

    /* The present run. */
    uint64_t left;
    uint32_t repeated;
    struct bytes packed; /* its data is NULL in a run of one repeated number */
    size_t next_bit;
};

/* Takes a number up to `limit` times in a row, and gives how many. 0 if the bytes are damaged. */
size_t rle_take(struct rle_reader *reader, size_t limit, uint32_t *number);
void rle_write(struct buf *out, const uint32_t *numbers, size_t count, unsigned width);
/* The width that numbers up to this one need. */
unsigned rle_width(uint32_t highest);

#endif
