/*
 * DuckDB cannot read fixed-length values in the BYTE_STREAM_SPLIT encoding, which stores the first
 * byte of every value, then the second, and so on. This writes such a chunk again as PLAIN pages,
 * one page at a time and without looking at a value.
 */
#ifndef TARN_PARQUET_SPLIT_H
#define TARN_PARQUET_SPLIT_H

#include "base/bytes.h"
#include "base/error.h"

struct leaf;

/* The end of a file, which pages are added to. */
struct page_sink {
    int fd;
    int64_t offset;
    int64_t deadline; /* by clock_monotonic: a small file can hold any amount of pages */
};

/* Where a chunk's pages are. An offset of 0 means that there is no such page. */
struct chunk_extent {
    int64_t codec, size, data_offset, index_offset, dictionary_offset;
};

/* Moves the extent to the pages that it writes. */
MUST_USE bool chunk_unsplit(struct bytes file, const struct leaf *leaf, struct chunk_extent *extent,
                            struct page_sink *sink, struct error *err);

#endif
