#include "parquet/codec.h"

#include <assert.h>
#include <brotli/decode.h>
#include <lz4.h>
#include <snappy-c.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>

enum { GZIP_OR_ZLIB = MAX_WBITS + 32, ZSTD_QUICK = 1 };

/* A page may be several gzip members in a row. */
static bool decompress_gzip(struct bytes stored, uint8_t *page, size_t size)
{
    z_stream stream = {
        .next_in = (Bytef *)stored.data, .avail_in = (uInt)stored.size, .avail_out = (uInt)size};
    bool ok = inflateInit2(&stream, GZIP_OR_ZLIB) == Z_OK;

    stream.next_out = page;
    while (ok && stream.avail_out > 0)
        ok = inflate(&stream, Z_FINISH) == Z_STREAM_END && inflateReset(&stream) == Z_OK;
    inflateEnd(&stream);
    return ok;
}

static bool decompress(int64_t codec, struct bytes stored, uint8_t *page, size_t size)
{
    const char *from = (const char *)stored.data;
    size_t written = size;

    switch (codec) {
    case CODEC_SNAPPY:
        return snappy_uncompress(from, stored.size, (char *)page, &written) == SNAPPY_OK &&
               written == size;
    case CODEC_GZIP:
        return decompress_gzip(stored, page, size);
    case CODEC_BROTLI:
        return BrotliDecoderDecompress(stored.size, stored.data, &written, page) ==
                   BROTLI_DECODER_RESULT_SUCCESS &&
               written == size;
    case CODEC_ZSTD:
        return ZSTD_decompress(page, size, stored.data, stored.size) == size;
    case CODEC_LZ4:
        return LZ4_decompress_safe(from, (char *)page, (int)stored.size, (int)size) == (int)size;
    default:
        return false;
    }
}

bool codec_decompress(struct arena *arena, int64_t codec, struct bytes stored, size_t size,
                      struct bytes *page)
{
    if (size == 0) { /* writers differ in how they store nothing */
        *page = bytes_of_text("");
        return true;
    }
    if (codec == CODEC_NONE) {
        *page = stored;
        return stored.size == size;
    }

    uint8_t *decompressed = arena_alloc(arena, size);
    *page = (struct bytes){decompressed, size};
    return stored.size <= INT32_MAX && decompress(codec, stored, decompressed, size);
}

/* With the room that each asks for, only a lack of memory can fail these. */
void codec_compress(enum codec codec, struct bytes page, struct buf *out)
{
    size_t room = codec == CODEC_ZSTD ? ZSTD_compressBound(page.size)
                                      : snappy_max_compressed_length(page.size);
    size_t start = out->size, size = room;
    char *stored = (char *)buf_extend(out, room);

    assert(codec == CODEC_SNAPPY || codec == CODEC_ZSTD);
    if (codec == CODEC_ZSTD)
        size = ZSTD_compress(stored, room, page.data, page.size, ZSTD_QUICK);
    else if (snappy_compress((const char *)page.data, page.size, stored, &size) != SNAPPY_OK)
        abort();
    if (ZSTD_isError(size))
        abort();
    buf_truncate(out, start + size);
}
