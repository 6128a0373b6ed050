/* Measures the statistics of a chunk that Tarn writes. Pure, and private to this folder. */
#ifndef TARN_PARQUET_CHUNK_BOUNDS_H
#define TARN_PARQUET_CHUNK_BOUNDS_H

#include "parquet/chunk.h"

/* Starts with the arenas of its buffers set. */
struct chunk_bounds {
    const struct leaf *leaf;
    int64_t nans;
    bool has_values, is_unbounded;
    struct buf min, max; /* as PLAIN has them, without any length */
};

void chunk_bounds_begin(struct chunk_bounds *bounds, const struct leaf *leaf);
/* Takes in some PLAIN values. */
void chunk_bounds_add(struct chunk_bounds *bounds, struct bytes values);
/* The result lives in `arena`. */
struct chunk_statistics chunk_bounds_end(const struct chunk_bounds *bounds, struct arena *arena,
                                         int64_t nulls);

#endif
