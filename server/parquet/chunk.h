/* Checks a column chunk's metadata and gathers its claims. Private to the footer reader. */
#ifndef TARN_PARQUET_CHUNK_H
#define TARN_PARQUET_CHUNK_H

#include "parquet/layout.h"

/*
 * Reads one ColumnChunk, adds its statistics to the leaf's claims, and gives its count of values.
 * Its pages must lie before the offset `data_end`. Bytes that cannot be decoded are no error here:
 * they leave `in->failed` set, for the caller to report.
 */
MUST_USE bool chunk_read(struct thrift *in, struct thrift_item item, const struct leaf *leaf,
                         int64_t data_end, int64_t *values, struct error *err);

#endif
