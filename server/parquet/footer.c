/*
 * A file is "PAR1", the pages, the footer, and a *trailer* of the footer's length and "PAR1". The
 * footer is a FileMetaData in Thrift's compact protocol, and is read in one pass.
 *
 * Terms:
 *   An *element* is an entry of the flat schema (element.h), and the *layout* is the tree of fields
 *   that the elements make (layout.h). A *leaf* is a field that holds values.
 *   A *row group* is a run of rows, and a *chunk* is one leaf's pages in one row group (chunk.h).
 *   A leaf's *claims* are its chunks' statistics, added up (field.h).
 *
 * Invariants of a footer that was accepted, on which rewrite.c relies:
 *   1. Every byte of it could be decoded, up to the end of the FileMetaData.
 *   2. It has one schema, and after that one list of row groups.
 *   3. Each row group has one chunk for each leaf, and the pages of a chunk with values lie between
 *      the first "PAR1" and the footer.
 *   4. Outside lists and maps, each chunk has as many values as its row group has rows. The rows of
 *      all groups add up to `rows`, which is at most MAX_ROWS.
 *
 * Once the Thrift reader has failed it gives only zeros, which some later check then trips over.
 * So damaged() reports the failure to decode, and not what that check found.
 */
#include "parquet/footer.h"

#include <assert.h>
#include <string.h>

#include "expr/column.h"
#include "parquet/chunk.h"
#include "parquet/format.h"
#include "parquet/layout.h"
#include "parquet/metadata.h"
#include "parquet/writers.h"

enum { TRAILER_SIZE = 8 };

/* Far above any real file, and low enough that a table's total cannot overflow. */
#define MAX_ROWS (INT64_C(1) << 36)

struct footer_reader {
    struct arena *arena;
    struct thrift in;
    int64_t data_end; /* the offset at which the footer begins */
    struct layout layout;
    struct metadata metadata;
    int64_t group_rows; /* of the row groups so far */
    bool has_groups, has_orders;
    struct footer *footer;
    struct error *err;
};

static bool damaged(const struct footer_reader *reader, const char *what)
{
    return fail(reader->err, ERR_INVALID_PARQUET, "the Parquet footer is damaged: %s",
                reader->in.failed ? "it cannot be decoded" : what);
}

static bool encrypted(struct error *err)
{
    return fail(err, ERR_UNSUPPORTED_PARQUET, "encrypted Parquet is not supported");
}

static bool read_schema(struct footer_reader *reader, struct thrift_item item)
{
    struct thrift_item element;
    size_t count = thrift_list(&reader->in, item, &element);

    if (reader->layout.root)
        return damaged(reader, "it has two schemas");
    if (count > (size_t)2 * SCHEMA_MAX_COLUMNS) /* a list or map is two elements */
        return fail(reader->err, ERR_UNSUPPORTED_PARQUET, "more than %d columns is not supported",
                    SCHEMA_MAX_COLUMNS);

    struct element *elements = ARENA_ARRAY(reader->arena, struct element, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = element_read(&reader->in, element);
    if (reader->in.failed)
        return true; /* count_rows reports it */
    return layout_build(reader->arena, elements, count, &reader->layout, reader->err);
}

/* Sets `rows` to the count that the chunks agree on. It stays -1 if all are in lists or maps. */
static bool read_chunks(struct footer_reader *reader, struct thrift_item item, struct bytes *chunks,
                        int64_t *rows)
{
    struct thrift_item element;

    assert(reader->layout.root);
    if (thrift_list(&reader->in, item, &element) != reader->layout.leaf_count)
        return damaged(reader, "a row group does not have the schema's columns");
    *chunks = reader->in.rest;
    for (size_t i = 0; i < reader->layout.leaf_count; i++) {
        const struct leaf *leaf = &reader->layout.leaves[i];
        int64_t values;

        if (!chunk_read(&reader->in, element, leaf, reader->data_end, &values, reader->err))
            return false;
        if (leaf->max_repetition > 0)
            continue;
        if (*rows >= 0 && values != *rows)
            return damaged(reader, "a row group's columns differ in length");
        *rows = values;
    }
    return true;
}

static bool read_row_group(struct footer_reader *reader, struct thrift_item item)
{
    int64_t rows = -1, chunk_rows = -1;
    struct footer *footer = reader->footer;
    struct bytes chunks = {0};
    int chunk_lists = 0;

    for (struct thrift_item f = thrift_struct(&reader->in, item); thrift_next(&reader->in, &f);) {
        if (f.id == ROW_GROUP_CHUNKS) {
            chunk_lists++;
            if (!read_chunks(reader, f, &chunks, &chunk_rows))
                return false;
        } else if (f.id == ROW_GROUP_ROWS) {
            rows = thrift_integer(&reader->in, f);
        } else {
            thrift_skip(&reader->in, f);
        }
    }

    bool is_in_range = rows >= 0 && rows <= MAX_ROWS - reader->group_rows;
    bool chunks_agree = chunk_rows < 0 || chunk_rows == rows;
    if (chunk_lists != 1 || !is_in_range || !chunks_agree)
        return damaged(reader, "a row group's count of rows is not its columns'");
    if (rows > 0)
        *ARENA_PUSH(reader->arena, footer->groups, footer->group_count) =
            (struct row_group){reader->group_rows, rows, chunks};
    reader->group_rows += rows;
    return true;
}

static bool read_row_groups(struct footer_reader *reader, struct thrift_item item)
{
    struct thrift_item element;

    if (!reader->layout.root || reader->has_groups)
        return damaged(reader, "one list of row groups must follow the schema");
    reader->has_groups = true;
    for (size_t count = thrift_list(&reader->in, item, &element); count; count--)
        if (!read_row_group(reader, element))
            return false;
    return true;
}

/* Bounds mean something only where the footer names an order that Tarn knows. */
static void read_column_orders(struct footer_reader *reader, struct thrift_item item)
{
    struct thrift_item element;
    size_t count = thrift_list(&reader->in, item, &element);

    reader->has_orders = count == reader->layout.leaf_count;
    for (size_t i = 0; i < count; i++) {
        int order = thrift_choice(&reader->in, element);

        if (reader->has_orders && order != ORDER_BY_TYPE && order != ORDER_IEEE_TOTAL)
            reader->layout.leaves[i].field->claims.unbounded = true;
    }
}

static bool read_member(struct footer_reader *reader, struct thrift_item f, struct footer *footer)
{
    switch (f.id) {
    case FILE_SCHEMA:
        return read_schema(reader, f);
    case FILE_ROWS:
        footer->rows = thrift_integer(&reader->in, f);
        return true;
    case FILE_ROW_GROUPS:
        return read_row_groups(reader, f);
    case FILE_KEY_VALUES:
        metadata_read(&reader->in, f, &reader->metadata);
        return true;
    case FILE_CREATED_BY:
        footer->created_by = thrift_binary(&reader->in, f);
        return true;
    case FILE_COLUMN_ORDERS:
        read_column_orders(reader, f);
        return true;
    case FILE_ENCRYPTION:
        return encrypted(reader->err);
    default:
        thrift_skip(&reader->in, f);
        return true;
    }
}

static void withdraw_doubtful_claims(const struct footer_reader *reader, struct footer *footer)
{
    for (size_t i = 0; i < reader->layout.leaf_count; i++)
        reader->layout.leaves[i].field->claims.unbounded |= !reader->has_orders;
    footer->is_trusted = writer_vet_claims(footer->created_by, &reader->layout);
}

bool footer_size(struct bytes tail, int64_t file_size, size_t *size, struct error *err)
{
    bool is_whole_file = (int64_t)tail.size == file_size;
    struct bytes magic = bytes_skip(tail, tail.size - MIN(tail.size, MAGIC_SIZE));
    uint32_t length = 0;

    if (bytes_start_with(magic, "PARE"))
        return encrypted(err);
    if (is_whole_file && !bytes_start_with(tail, PARQUET_MAGIC))
        return fail(err, ERR_INVALID_PARQUET, "this is not a Parquet file: it %s",
                    tail.size ? "does not begin with PAR1" : "is empty");
    if (tail.size < MAGIC_SIZE + TRAILER_SIZE || !bytes_start_with(magic, PARQUET_MAGIC))
        return fail(err, ERR_INVALID_PARQUET, "the file is cut short%s: it does not end with PAR1",
                    is_whole_file ? "" : ", or is not a Parquet file");
    memcpy(&length, tail.data + tail.size - TRAILER_SIZE, sizeof(length));
    if (length > file_size - MAGIC_SIZE - TRAILER_SIZE)
        return fail(err, ERR_INVALID_PARQUET,
                    "the file is cut short or altered: its footer is longer than the file");
    if (length > FOOTER_MAX_BYTES)
        return fail(err, ERR_TOO_LARGE, "a footer of more than %zu MiB is not supported",
                    FOOTER_MAX_BYTES / MIB);
    *size = (size_t)length + TRAILER_SIZE;
    return true;
}

/*
 * Some writers leave the file's total at 0. Readers then differ on whether it has rows, so its
 * fields are ambiguous. Any other total must be that of the row groups.
 */
static bool count_rows(const struct footer_reader *reader, struct footer *footer)
{
    struct field *root = reader->layout.root;
    bool is_complete = !reader->in.failed && root && reader->has_groups;
    bool total_differs = footer->rows != reader->group_rows;

    if (!is_complete || (total_differs && footer->rows != 0))
        return damaged(reader, "its count of rows is not its row groups'");
    if (reader->group_rows > 0 && root->count == 0)
        return fail(reader->err, ERR_UNSUPPORTED_PARQUET, "rows without columns are not supported");
    for (size_t i = 0; total_differs && i < root->count; i++)
        field_mark_ambiguous(&root->children[i]);
    footer->rows = reader->group_rows;
    return true;
}

bool footer_read(struct arena *arena, struct bytes tail, int64_t file_size, struct footer *footer,
                 struct error *err)
{
    size_t size;

    if (!footer_size(tail, file_size, &size, err))
        return false;
    if (size > tail.size)
        return fail(err, ERR_INTERNAL, "too little of the file was read");

    struct footer_reader reader = {
        .arena = arena, .data_end = file_size - (int64_t)size, .footer = footer, .err = err};
    reader.in.rest = (struct bytes){tail.data + tail.size - size, size - TRAILER_SIZE};
    *footer = (struct footer){.rows = -1};
    for (struct thrift_item f = {0}; thrift_next(&reader.in, &f);)
        if (!read_member(&reader, f, footer))
            return false;
    if (!count_rows(&reader, footer))
        return false;
    assert(footer->rows >= 0 && footer->rows <= MAX_ROWS);
    withdraw_doubtful_claims(&reader, footer);
    footer->grouped_by = reader.metadata.values[KEY_GROUPED_BY];
    footer->root = reader.layout.root;
    footer->leaves = reader.layout.leaves;
    footer->leaf_count = reader.layout.leaf_count;
    metadata_apply(arena, &reader.metadata, &reader.layout, footer->rows, footer->is_trusted);
    return true;
}

void chunks_of_group(const struct footer *footer, size_t group, struct chunk *chunks)
{
    struct thrift in = {footer->groups[group].chunks};

    assert(group < footer->group_count);
    for (size_t i = 0; i < footer->leaf_count; i++)
        chunks[i] = chunk_parse(&in, (struct thrift_item){.type = WIRE_STRUCT});
    assert(!in.failed);
}

size_t footer_group_at(const struct footer *footer, int64_t row)
{
    size_t low = 0, high = footer->group_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (footer->groups[middle].first_row + footer->groups[middle].rows <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
