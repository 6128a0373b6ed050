/* Reads and checks a column chunk's metadata, and gathers its claims. Pure. */
#ifndef TARN_PARQUET_CHUNK_H
#define TARN_PARQUET_CHUNK_H

#include "parquet/layout.h"
#include "parquet/thrift.h"

/*
 * Readers would misuse the bounds of a chunk that has a NaN, and long bounds would swell a footer.
 * For such a chunk Tarn writes them in hex under these keys, where only Tarn looks.
 */
#define PRIVATE_MIN_KEY "tarn.min"
#define PRIVATE_MAX_KEY "tarn.max"
/* A longer bound is cut to one byte more, which shows that it is. Packed statistics keep as much.
 */
enum { MAX_BOUND_BYTES = 64 };

struct chunk_statistics {
    int64_t nulls, nans; /* negative if absent */
    bool has_min, has_max, max_is_exact;
    struct bytes min, max;
    struct bytes private_min, private_max;
};

#define NO_STATISTICS ((struct chunk_statistics){.nulls = -1, .nans = -1})

struct chunk {
    int64_t physical, codec, values;
    int64_t size, decompressed_size;
    int64_t data_offset, dictionary_offset;
    uint64_t encodings; /* a bit for each; the last bit also stands for any higher number */
    bool external, encrypted;
    struct chunk_statistics statistics;
};

/*
 * Reads one ColumnChunk, adds its statistics to the leaf's claims, and gives its count of values.
 * Its pages must lie before the offset `data_end`. Bytes that cannot be decoded are no error here:
 * they leave `in->failed` set, for the caller to report.
 */
MUST_USE bool chunk_read(struct thrift *in, struct thrift_item item, const struct leaf *leaf,
                         int64_t data_end, int64_t *values, struct error *err);

/* Only reads it. */
struct chunk chunk_parse(struct thrift *in, struct thrift_item item);

bool chunk_has_dictionary(const struct chunk *chunk);
/* The offset of its first page. */
int64_t chunk_start(const struct chunk *chunk);
/* What its statistics say, private bounds included. The claims borrow from the footer and `arena`.
 */
struct claims chunk_claims(struct arena *arena, const struct chunk *chunk, const struct leaf *leaf);

#endif
