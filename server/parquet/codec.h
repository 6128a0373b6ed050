/* The compression of Parquet's pages, which are under 2 GiB each. Pure. */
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

/* False unless the page comes to just `size` bytes, and always for LZO and the old LZ4. */
MUST_USE bool codec_expand(struct arena *arena, int64_t codec, struct bytes stored, size_t size,
                           struct bytes *page);
struct bytes codec_compress_zstd(struct arena *arena, struct bytes page);

#endif
