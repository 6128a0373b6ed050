/* Checks a column chunk's metadata and gathers its claims. Private to the footer reader. */
#ifndef TARN_PARQUET_CHUNK_H
#define TARN_PARQUET_CHUNK_H

#include "parquet/element.h"

struct chunk_reader {
    struct thrift *t;
    int64_t data_end; /* every page lies before it */
};

/*
 * Reads one ColumnChunk of a leaf, and gives its count of values. A fault in the encoding itself
 * is left in the thrift reader for the caller.
 */
MUST_USE bool chunk_read(const struct chunk_reader *reader, struct thrift_item item,
                         const struct leaf *leaf, int64_t *values, struct error *err);

#endif
