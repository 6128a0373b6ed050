/* Compresses and decompresses Parquet's pages, each of which is under 2 GiB. Pure. */
#ifndef TARN_PARQUET_CODEC_H
#define TARN_PARQUET_CODEC_H

#include "base/bytes.h"

/* parquet.thrift's CompressionCodec. */
enum codec {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_OLD_LZ4,
    CODEC_ZSTD,
    CODEC_LZ4,
    CODEC_COUNT
};

/* False unless the page has exactly `size` bytes. LZO and the old LZ4 always fail. */
MUST_USE bool codec_decompress(struct arena *arena, int64_t codec, struct bytes stored, size_t size,
                               struct bytes *page);
/* Appends the page to `out`, in CODEC_SNAPPY or CODEC_ZSTD. */
void codec_compress(enum codec codec, struct bytes page, struct buf *out);

#endif
