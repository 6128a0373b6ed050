#include "parquet/chunk_writer.h"

#include "parquet/chunk_bounds.h"
#include "parquet/dictionary.h"
#include "parquet/format.h"

/* A page ends with the row that reaches either limit. */
enum { PAGE_ENTRIES = 20000 };
#define PAGE_BYTES MIB

#define DICTIONARY_BYTES MIB
/* What a dictionary's own page and offset take. */
enum { DICTIONARY_OVERHEAD = 24 };

/* A list of numbers that keeps its room from page to page. */
struct numbers {
    uint32_t *items;
    size_t capacity;
};

struct chunk_writer {
    struct arena *arena;
    struct buf *out;
    enum codec codec;
    const struct leaf *leaf;
    size_t width;
    struct chunk chunk;
    int64_t nulls;
    struct chunk_bounds bounds;

    struct dictionary dictionary;
    bool is_dictionary_open;
    struct buf held; /* the pages that use it, which must come after it */

    /* The page that is being filled. */
    size_t entry_count, value_count;
    struct numbers repetitions, definitions, indexes;
    struct buf values; /* PLAIN, with a byte for each boolean */
    struct buf body, compressed;
};

struct chunk_writer *chunk_writer_new(struct arena *arena, enum codec codec, struct buf *out)
{
    struct chunk_writer *writer = ARENA_NEW(arena, struct chunk_writer);
    const struct buf empty = {.arena = arena};

    *writer = (struct chunk_writer){.arena = arena,
                                    .out = out,
                                    .codec = codec,
                                    .bounds = {.min = empty, .max = empty},
                                    .dictionary.values = empty,
                                    .held = empty,
                                    .values = empty,
                                    .body = empty,
                                    .compressed = empty};
    return writer;
}

static void make_room(struct arena *arena, struct numbers *numbers, size_t count)
{
    if (count <= numbers->capacity)
        return;

    uint32_t *items = ARENA_ARRAY(arena, uint32_t, 2 * count);
    if (numbers->capacity > 0)
        memcpy(items, numbers->items, numbers->capacity * sizeof(*items));
    *numbers = (struct numbers){items, 2 * count};
}

void chunk_writer_begin(struct chunk_writer *writer, const struct leaf *leaf, int64_t rows,
                        int64_t offset)
{
    writer->leaf = leaf;
    writer->width = plain_width(leaf->element);
    writer->chunk = (struct chunk){.physical = leaf->element->physical,
                                   .codec = writer->codec,
                                   .data_offset = offset,
                                   .encodings = 1 << ENCODING_PLAIN | 1 << ENCODING_RLE};
    writer->nulls = 0;
    writer->is_dictionary_open = leaf->element->physical != PHYSICAL_BOOLEAN;
    chunk_bounds_begin(&writer->bounds, leaf);
    dictionary_begin(&writer->dictionary, writer->width,
                     (size_t)rows * (1 + 3 * leaf->max_repetition));
}

static void write_page(struct chunk_writer *writer, struct buf *out, struct page page)
{
    size_t start = out->size;

    buf_truncate(&writer->compressed, 0);
    codec_compress(writer->codec, page.body, &writer->compressed);
    page.size = page.body.size;
    page.body = buf_bytes(&writer->compressed);
    page_write(out, &page);
    writer->chunk.size += (int64_t)(out->size - start);
    writer->chunk.decompressed_size += (int64_t)(out->size - start - page.body.size + page.size);
    writer->chunk.encodings |= UINT64_C(1) << page.encoding;
}

/* Writes the dictionary, if any page uses it, and then those pages. */
static void close_dictionary(struct chunk_writer *writer)
{
    const struct page page = {.type = PAGE_TYPE_DICTIONARY,
                              .encoding = ENCODING_PLAIN,
                              .values = (int64_t)writer->dictionary.count,
                              .body = buf_bytes(&writer->dictionary.values)};
    size_t start = writer->out->size;

    writer->is_dictionary_open = false;
    if (writer->held.size == 0)
        return;
    write_page(writer, writer->out, page);
    writer->chunk.dictionary_offset = writer->chunk.data_offset;
    writer->chunk.data_offset += (int64_t)(writer->out->size - start);
    buf_add(writer->out, buf_bytes(&writer->held));
    buf_truncate(&writer->held, 0);
}

/* On the first page, the dictionary must save a quarter of the bytes, which the indexes may take.
 */
static bool index_values(struct chunk_writer *writer)
{
    size_t plain_size = writer->values.size, max_size = DICTIONARY_BYTES;

    if (writer->held.size == 0) {
        if (plain_size <= 2 * (size_t)DICTIONARY_OVERHEAD)
            return false;
        max_size = MIN(max_size, plain_size * 3 / 4 - DICTIONARY_OVERHEAD);
    }
    make_room(writer->arena, &writer->indexes, writer->value_count);
    return dictionary_add(&writer->dictionary, buf_bytes(&writer->values), max_size,
                          writer->indexes.items);
}

static void write_levels(struct chunk_writer *writer, const struct numbers *levels,
                         uint32_t highest)
{
    struct buf *body = &writer->body;
    uint32_t length = 0;

    if (highest == 0)
        return;
    buf_add(body, BYTES_OF(length));

    size_t start = body->size;
    rle_write(body, levels->items, writer->entry_count, rle_width(highest));
    length = (uint32_t)(body->size - start);
    memcpy(body->data + start - sizeof(length), &length, sizeof(length));
}

static void write_values(struct chunk_writer *writer)
{
    struct buf *body = &writer->body;

    if (writer->is_dictionary_open) {
        unsigned width = MAX(rle_width((uint32_t)writer->dictionary.count - 1), 1);

        buf_byte(body, (uint8_t)width);
        rle_write(body, writer->indexes.items, writer->value_count, width);
    } else if (writer->leaf->element->physical == PHYSICAL_BOOLEAN) {
        size_t size = howmany(writer->value_count, 8);
        uint8_t *bits = memset(buf_extend(body, size), 0, size);

        for (size_t i = 0; i < writer->value_count; i++)
            bits[i / 8] |= (uint8_t)((writer->values.data[i] & 1) << i % 8);
    } else {
        buf_add(body, buf_bytes(&writer->values));
    }
}

static void end_page(struct chunk_writer *writer)
{
    if (writer->is_dictionary_open && !index_values(writer))
        close_dictionary(writer);
    chunk_bounds_add(&writer->bounds, buf_bytes(&writer->values));
    buf_truncate(&writer->body, 0);
    write_levels(writer, &writer->repetitions, writer->leaf->max_repetition);
    write_levels(writer, &writer->definitions, writer->leaf->max_definition);
    write_values(writer);

    const struct page page = {
        .type = PAGE_TYPE_V1,
        .encoding = writer->is_dictionary_open ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN,
        .values = (int64_t)writer->entry_count,
        .body = buf_bytes(&writer->body),
    };
    write_page(writer, writer->is_dictionary_open ? &writer->held : writer->out, page);
    writer->chunk.values += page.values;
    writer->nulls += (int64_t)(writer->entry_count - writer->value_count);
    writer->entry_count = writer->value_count = 0;
    buf_truncate(&writer->values, 0);
}

void chunk_writer_add(struct chunk_writer *writer, const struct entry *entry)
{
    bool is_full = writer->entry_count >= PAGE_ENTRIES || writer->values.size >= PAGE_BYTES;
    uint32_t length = (uint32_t)entry->value.size;

    if (is_full && entry->repetition == 0)
        end_page(writer);
    make_room(writer->arena, &writer->repetitions, writer->entry_count + 1);
    make_room(writer->arena, &writer->definitions, writer->entry_count + 1);
    writer->repetitions.items[writer->entry_count] = entry->repetition;
    writer->definitions.items[writer->entry_count++] = entry->definition;
    if (entry->definition < writer->leaf->max_definition)
        return;
    if (writer->width == 0)
        buf_add(&writer->values, BYTES_OF(length));
    buf_add(&writer->values, entry->value);
    writer->value_count++;
}

struct chunk chunk_writer_end(struct chunk_writer *writer, struct arena *arena)
{
    end_page(writer);
    close_dictionary(writer);
    writer->chunk.statistics = chunk_bounds_end(&writer->bounds, arena, writer->nulls);
    return writer->chunk;
}

/* A length, and one run of zeros. */
static void write_zero_levels(struct buf *body, int64_t count, uint32_t highest)
{
    struct buf run = {.arena = body->arena};

    if (highest == 0)
        return;
    buf_varint(&run, (uint128)count << 1);
    buf_byte(&run, 0);

    uint32_t length = (uint32_t)run.size;
    buf_add(body, BYTES_OF(length));
    buf_add(body, buf_bytes(&run));
}

struct chunk chunk_write_nulls(struct buf *out, const struct leaf *leaf, int64_t rows)
{
    struct buf body = {.arena = arena_new()};
    struct chunk chunk = {.physical = leaf->element->physical,
                          .codec = CODEC_NONE,
                          .values = rows,
                          .data_offset = (int64_t)out->size,
                          .encodings = 1 << ENCODING_PLAIN | 1 << ENCODING_RLE,
                          .statistics = {.nulls = rows, .nans = -1}};

    write_zero_levels(&body, rows, leaf->max_repetition);
    write_zero_levels(&body, rows, leaf->max_definition);
    page_write(out, &(struct page){.type = PAGE_TYPE_V1,
                                   .values = rows,
                                   .size = body.size,
                                   .body = buf_bytes(&body)});
    chunk.size = chunk.decompressed_size = (int64_t)out->size - chunk.data_offset;
    arena_free(body.arena);
    return chunk;
}
