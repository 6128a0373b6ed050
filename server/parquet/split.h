/*
 * DuckDB cannot read fixed-length values in the BYTE_STREAM_SPLIT encoding, which stores the first
 * byte of every value, then the second, and so on. This writes such a chunk again as PLAIN pages,
 * one page at a time and without decoding any value.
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
    int64_t deadline; /* by clock_monotonic; a small file can decompress to any size */
};

/* Where a chunk's pages are. An offset of 0 means that there is no such page. */
struct chunk_extent {
    int64_t codec, size, data_offset, index_offset, dictionary_offset;
};

/* Writes the chunk's pages to the sink, compressed with zstd, and points the extent at them. */
MUST_USE bool chunk_unsplit(struct bytes file, const struct leaf *leaf, struct chunk_extent *extent,
                            struct page_sink *sink, struct error *err);

#endif
