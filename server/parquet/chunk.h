/* Checks a column chunk's metadata and gathers its claims. Private to the footer reader. */
#ifndef TARN_PARQUET_CHUNK_H
#define TARN_PARQUET_CHUNK_H

#include "parquet/element.h"

/*
 * Reads one ColumnChunk of a leaf, whose pages must lie before `data_end`. Gives its count of
 * values. A fault in the encoding itself is left in `t` for the caller.
 */
MUST_USE bool chunk_read(struct thrift *t, struct thrift_item item, const struct leaf *leaf,
                         int64_t data_end, int64_t *values, struct error *err);

#endif
