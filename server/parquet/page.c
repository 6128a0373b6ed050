#include "parquet/page.h"

#include "parquet/codec.h"
#include "parquet/format.h"
#include "parquet/thrift.h"
#include "parquet/thrift_write.h"

/* A count or a size. A negative one comes out too large for any page. */
static size_t read_size(struct thrift *in, struct thrift_item item)
{
    return (uint32_t)thrift_integer(in, item);
}

/* A dictionary's header begins as a v1 page's does. */
static void read_v1_header(struct thrift *in, struct thrift_item item, struct page *page)
{
    for (struct thrift_item f = thrift_struct(in, item); thrift_next(in, &f);) {
        if (f.id == V1_VALUES)
            page->values = thrift_integer(in, f);
        else if (f.id == V1_ENCODING)
            page->encoding = thrift_integer(in, f);
        else if (f.id == V1_DEFINITION_ENCODING && item.id == PAGE_V1)
            page->has_packed_definitions = thrift_integer(in, f) != ENCODING_RLE;
        else if (f.id == V1_REPETITION_ENCODING && item.id == PAGE_V1)
            page->has_packed_repetitions = thrift_integer(in, f) != ENCODING_RLE;
        else
            thrift_skip(in, f);
    }
}

/* Gives the size of the levels. */
static size_t read_v2_header(struct thrift *in, struct thrift_item item, struct page *page)
{
    size_t definition_size = 0;

    for (struct thrift_item f = thrift_struct(in, item); thrift_next(in, &f);) {
        if (f.id == V2_VALUES)
            page->values = thrift_integer(in, f);
        else if (f.id == V2_ENCODING)
            page->encoding = thrift_integer(in, f);
        else if (f.id == V2_DEFINITION_SIZE)
            definition_size = read_size(in, f);
        else if (f.id == V2_REPETITION_SIZE)
            page->repetition_size = read_size(in, f);
        else if (f.id == V2_IS_COMPRESSED)
            page->is_uncompressed = !thrift_boolean(in, f);
        else
            thrift_skip(in, f);
    }
    return page->repetition_size + definition_size;
}

bool page_take(struct bytes *chunk, struct page *page)
{
    struct thrift in = {*chunk};
    size_t stored_size = 0, levels_size = 0;

    *page = (struct page){0};
    for (struct thrift_item f = {0}; thrift_next(&in, &f);) {
        if (f.id == PAGE_TYPE)
            page->type = thrift_integer(&in, f);
        else if (f.id == PAGE_SIZE)
            page->size = read_size(&in, f);
        else if (f.id == PAGE_STORED_SIZE)
            stored_size = read_size(&in, f);
        else if (f.id == PAGE_V1 || f.id == PAGE_DICTIONARY)
            read_v1_header(&in, f, page);
        else if (f.id == PAGE_V2)
            levels_size = read_v2_header(&in, f, page);
        else
            thrift_skip(&in, f);
    }
    if (in.failed || page->values < 0 || page->size > INT32_MAX || levels_size > page->size)
        return false;
    page->size -= levels_size;
    return bytes_take(chunk, chunk->size - in.rest.size, &page->header) &&
           bytes_take(chunk, stored_size, &page->body) &&
           bytes_take(&page->body, levels_size, &page->levels);
}

bool page_uses_dictionary(const struct page *page)
{
    return page->encoding == ENCODING_PLAIN_DICTIONARY || page->encoding == ENCODING_RLE_DICTIONARY;
}

bool page_decompress(struct arena *arena, const struct page *page, int64_t codec,
                     struct bytes *body)
{
    return codec_decompress(arena, page->is_uncompressed ? CODEC_NONE : codec, page->body,
                            page->size, body);
}

/* In a v1 page, each kind of level that the leaf has comes after its length. */
static bool take_levels(struct bytes *body, bool is_packed, struct rle_reader *levels)
{
    return levels->width == 0 || (!is_packed && plain_take(body, 0, &levels->rest));
}

bool page_open(const struct page *page, struct bytes body, const struct leaf *leaf,
               struct page_content *content)
{
    *content = (struct page_content){.repetitions.width = rle_width(leaf->max_repetition),
                                     .definitions.width = rle_width(leaf->max_definition),
                                     .values = body};
    if (page->type == PAGE_TYPE_V2) {
        content->definitions.rest = page->levels;
        return bytes_take(&content->definitions.rest, page->repetition_size,
                          &content->repetitions.rest);
    }
    return take_levels(&content->values, page->has_packed_repetitions, &content->repetitions) &&
           take_levels(&content->values, page->has_packed_definitions, &content->definitions);
}

struct rle_reader page_indexes(struct bytes values)
{
    if (values.size == 0 || values.data[0] > RLE_MAX_WIDTH)
        return (struct rle_reader){.width = 1};
    return (struct rle_reader){bytes_skip(values, 1), values.data[0]};
}

void page_write(struct buf *out, const struct page *page)
{
    bool is_dictionary = page->type == PAGE_TYPE_DICTIONARY;
    struct thrift_writer to = {out};

    thrift_put_integer(&to, PAGE_TYPE, WIRE_I32, page->type);
    thrift_put_integer(&to, PAGE_SIZE, WIRE_I32, (int64_t)page->size);
    thrift_put_integer(&to, PAGE_STORED_SIZE, WIRE_I32, (int64_t)page->body.size);

    struct thrift_writer inner = thrift_put_struct(&to, is_dictionary ? PAGE_DICTIONARY : PAGE_V1);
    thrift_put_integer(&inner, V1_VALUES, WIRE_I32, page->values);
    thrift_put_integer(&inner, V1_ENCODING, WIRE_I32, page->encoding);
    if (!is_dictionary) {
        thrift_put_integer(&inner, V1_DEFINITION_ENCODING, WIRE_I32, ENCODING_RLE);
        thrift_put_integer(&inner, V1_REPETITION_ENCODING, WIRE_I32, ENCODING_RLE);
    }
    thrift_end_struct(&inner);
    thrift_end_struct(&to);
    buf_add(out, page->body);
}

size_t plain_width(const struct element *element)
{
    static const size_t widths[] = {
        [PHYSICAL_BOOLEAN] = 1, /* once it has been unpacked */
        [PHYSICAL_INT32] = 4,   [PHYSICAL_INT64] = 8,  [PHYSICAL_INT96] = 12,
        [PHYSICAL_FLOAT] = 4,   [PHYSICAL_DOUBLE] = 8, [PHYSICAL_BYTE_ARRAY] = 0,
    };

    return element->physical == PHYSICAL_FIXED ? (size_t)element->length
                                               : widths[element->physical];
}
