#include "parquet/split.h"

#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "parquet/codec.h"
#include "parquet/format.h"
#include "parquet/layout.h"
#include "parquet/page.h"
#include "parquet/thrift_write.h"

#define PAGE_MAX_BYTES (64 * MIB)

static bool damaged(struct error *err)
{
    return fail(err, ERR_INVALID_PARQUET, "the rows cannot be read: a page is damaged");
}

static int encoding_field(struct thrift_item data_header)
{
    return data_header.id == PAGE_V1 ? V1_ENCODING : V2_ENCODING;
}

static void write_data_header(struct thrift *in, struct thrift_item item, const struct page *page,
                              struct thrift_writer to)
{
    for (struct thrift_item f = thrift_struct(in, item); thrift_next(in, &f);) {
        if (f.id == encoding_field(item) && page->encoding == ENCODING_BYTE_STREAM_SPLIT) {
            thrift_skip(in, f);
            thrift_put_integer(&to, f.id, WIRE_I32, ENCODING_PLAIN);
        } else if (item.id == PAGE_V2 && f.id == V2_IS_COMPRESSED) {
            thrift_skip(in, f); /* without this field, a page counts as compressed */
        } else {
            thrift_copy(in, f, &to);
        }
    }
    thrift_end_struct(&to);
}

static void write_header(struct buf *out, const struct page *page, size_t stored_size)
{
    struct thrift in = {page->header};
    struct thrift_writer to = {out};

    for (struct thrift_item f = {0}; thrift_next(&in, &f);) {
        if (f.id == PAGE_V1 || f.id == PAGE_V2)
            write_data_header(&in, f, page, thrift_put_struct(&to, f.id));
        else if (f.id == PAGE_STORED_SIZE || f.id == PAGE_CRC)
            thrift_skip(&in, f);
        else
            thrift_copy(&in, f, &to);
        if (f.id == PAGE_STORED_SIZE)
            thrift_put_integer(&to, f.id, WIRE_I32, (int64_t)stored_size);
    }
    thrift_end_struct(&to);
}

static bool join_streams(struct arena *arena, const struct leaf *leaf, const struct page *page,
                         struct bytes *body)
{
    size_t width = (size_t)leaf->element->length;
    struct page_content content;

    if (!page_open(page, *body, leaf, &content))
        return false;

    struct bytes streams = content.values;
    if (width == 0 || streams.size % width != 0)
        return false;

    uint8_t *joined = arena_copy(arena, body->data, body->size);
    uint8_t *next = joined + body->size - streams.size;
    for (size_t value = 0, count = streams.size / width; value < count; value++)
        for (size_t stream = 0; stream < width; stream++)
            *next++ = streams.data[stream * count + value];
    body->data = joined;
    return true;
}

static bool unsplit_page(struct bytes *chunk, const struct leaf *leaf, int64_t codec,
                         struct buf *out, struct error *err)
{
    struct bytes body;
    struct page page;

    if (!page_take(chunk, &page))
        return damaged(err);
    if (page.size > PAGE_MAX_BYTES)
        return fail(
            err, ERR_UNSUPPORTED_PARQUET,
            "a BYTE_STREAM_SPLIT page of over %zu MiB is not supported; write smaller pages",
            PAGE_MAX_BYTES / MIB);
    if (!page_decompress(out->arena, &page, codec, &body))
        return damaged(err);
    if (page.encoding == ENCODING_BYTE_STREAM_SPLIT &&
        !join_streams(out->arena, leaf, &page, &body))
        return damaged(err);

    struct buf stored = {.arena = out->arena};
    codec_compress(CODEC_ZSTD, body, &stored);
    write_header(out, &page, page.levels.size + stored.size);
    buf_add(out, page.levels);
    buf_add(out, buf_bytes(&stored));
    return true;
}

static bool move_page(struct arena *arena, struct bytes *chunk, const struct leaf *leaf,
                      int64_t codec, struct page_sink *sink, struct error *err)
{
    struct buf out = {.arena = arena};

    if (clock_monotonic() > sink->deadline)
        return fail(err, ERR_WORKER_FAILED, "decoding the file's pages ran past --worker-timeout");
    if (!unsplit_page(chunk, leaf, codec, &out, err))
        return false;
    sink->offset += (int64_t)out.size;
    if (!fd_write_all(sink->fd, buf_bytes(&out)))
        return fail_errno(err, "cannot copy a file for the worker");
    return true;
}

bool chunk_unsplit(struct bytes file, const struct leaf *leaf, struct chunk_extent *extent,
                   struct page_sink *sink, struct error *err)
{
    bool has_dictionary =
        extent->dictionary_offset > 0 && extent->dictionary_offset < extent->data_offset;
    int64_t start = has_dictionary ? extent->dictionary_offset : extent->data_offset;
    int64_t new_start = sink->offset;
    struct bytes rest = bytes_skip(file, (size_t)start), chunk = {0};

    /* An empty row group's chunk starts at 0 and has no pages, whatever its size. */
    if (start != 0 && !bytes_take(&rest, (uint64_t)extent->size, &chunk))
        return damaged(err);

    struct arena *scratch = arena_new();
    bool ok = true;
    while (ok && chunk.size > 0) {
        ok = move_page(scratch, &chunk, leaf, extent->codec, sink, err);
        arena_reset(scratch);
    }
    arena_free(scratch);
    *extent = (struct chunk_extent){
        .codec = CODEC_ZSTD, .size = sink->offset - new_start, .data_offset = new_start};

    return ok;
}
