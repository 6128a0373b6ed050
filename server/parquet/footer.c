#include "parquet/footer.h"

#include <string.h>

#include "expr/column.h"
#include "parquet/chunk.h"
#include "parquet/metadata.h"
#include "parquet/writers.h"

enum { MAGIC_SIZE = 4, TRAILER_SIZE = 8 };
enum { ORDER_BY_TYPE = 1, ORDER_IEEE_TOTAL = 2 };

/* Far above any real file, and low enough that a table's total cannot overflow. */
#define MAX_ROWS (INT64_C(1) << 36)

struct reader {
    struct arena *arena;
    struct thrift t;
    struct chunk_reader chunks;
    struct layout layout;
    struct metadata metadata;
    int64_t group_rows;
    bool has_groups, has_orders;
    struct bytes created_by;
    struct error *err;
};

static bool damaged(const struct reader *r, const char *what)
{
    return fail(r->err, ERR_INVALID_PARQUET, "the Parquet footer is damaged: %s",
                r->t.failed ? "it cannot be decoded" : what);
}

static bool encrypted(struct error *err)
{
    return fail(err, ERR_UNSUPPORTED_PARQUET, "encrypted Parquet is not supported");
}

static bool read_schema(struct reader *r, struct thrift_item item)
{
    struct thrift_item element;
    size_t count = thrift_list(&r->t, item, &element);

    if (r->layout.root)
        return damaged(r, "it has two schemas");
    if (count > (size_t)2 * SCHEMA_MAX_COLUMNS) /* a list takes one more element than column */
        return fail(r->err, ERR_UNSUPPORTED_PARQUET, "more than %d columns is not supported",
                    SCHEMA_MAX_COLUMNS);

    struct element *elements = ARENA_ARRAY(r->arena, struct element, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = element_read(&r->t, element);
    return r->t.failed || layout_build(r->arena, elements, count, &r->layout, r->err);
}

/* `rows` is the count that the chunks agree on, or -1 if all of them repeat. */
static bool read_chunks(struct reader *r, struct thrift_item item, int64_t *rows)
{
    struct thrift_item element;

    if (thrift_list(&r->t, item, &element) != r->layout.leaf_count)
        return damaged(r, "a row group does not have the schema's columns");
    for (size_t i = 0; i < r->layout.leaf_count; i++) {
        const struct leaf *leaf = &r->layout.leaves[i];
        int64_t values;

        if (!chunk_read(&r->chunks, element, leaf, &values, r->err))
            return false;
        if (leaf->repeated)
            continue;
        if (*rows >= 0 && values != *rows)
            return damaged(r, "a row group's columns differ in length");
        *rows = values;
    }
    return true;
}

static bool read_row_group(struct reader *r, struct thrift_item item)
{
    int64_t rows = -1, chunk_rows = -1;
    int chunk_lists = 0;

    for (struct thrift_item f = thrift_struct(&r->t, item); thrift_next(&r->t, &f);) {
        if (f.id == 1) {
            chunk_lists++;
            if (!read_chunks(r, f, &chunk_rows))
                return false;
        } else if (f.id == 3) {
            rows = thrift_integer(&r->t, f);
        } else {
            thrift_skip(&r->t, f);
        }
    }
    if (chunk_lists != 1 || rows < 0 || rows > MAX_ROWS - r->group_rows ||
        (chunk_rows >= 0 && chunk_rows != rows))
        return damaged(r, "a row group's count of rows is not its columns'");
    r->group_rows += rows;
    return true;
}

static bool read_row_groups(struct reader *r, struct thrift_item item)
{
    struct thrift_item element;

    if (!r->layout.root || r->has_groups)
        return damaged(r, "one list of row groups must follow the schema");
    r->has_groups = true;
    for (size_t count = thrift_list(&r->t, item, &element); count; count--)
        if (!read_row_group(r, element))
            return false;
    return true;
}

/* Bounds mean something only where the footer names an order that we know. */
static void read_column_orders(struct reader *r, struct thrift_item item)
{
    struct thrift_item element;
    size_t count = thrift_list(&r->t, item, &element);

    r->has_orders = count == r->layout.leaf_count;
    for (size_t i = 0; i < count; i++) {
        int order = thrift_choice(&r->t, element);

        if (r->has_orders && order != ORDER_BY_TYPE && order != ORDER_IEEE_TOTAL)
            r->layout.leaves[i].field->claims.unbounded = true;
    }
}

static bool read_member(struct reader *r, struct thrift_item f, struct footer *footer)
{
    switch (f.id) {
    case 2:
        return read_schema(r, f);
    case 3:
        footer->rows = thrift_integer(&r->t, f);
        return true;
    case 4:
        return read_row_groups(r, f);
    case 5:
        metadata_read(&r->t, f, &r->metadata);
        return true;
    case 6:
        r->created_by = thrift_binary(&r->t, f);
        return true;
    case 7:
        read_column_orders(r, f);
        return true;
    case 8:
        return encrypted(r->err);
    default:
        thrift_skip(&r->t, f);
        return true;
    }
}

static void distrust_bounds(const struct reader *r, struct footer *footer)
{
    for (size_t i = 0; i < r->layout.leaf_count; i++)
        r->layout.leaves[i].field->claims.unbounded |= !r->has_orders;
    footer->is_trusted = writer_vet_claims(r->created_by, &r->layout);
}

bool footer_size(struct bytes tail, int64_t file_size, size_t *size, struct error *err)
{
    bool whole = (int64_t)tail.size == file_size;
    struct bytes magic = bytes_skip(tail, tail.size - MIN(tail.size, MAGIC_SIZE));
    uint32_t length = 0;

    if (bytes_start_with(magic, "PARE"))
        return encrypted(err);
    if (whole && !bytes_start_with(tail, "PAR1"))
        return fail(err, ERR_INVALID_PARQUET, "this is not a Parquet file: it %s",
                    tail.size ? "does not begin with PAR1" : "is empty");
    if (tail.size < MAGIC_SIZE + TRAILER_SIZE || !bytes_start_with(magic, "PAR1"))
        return fail(err, ERR_INVALID_PARQUET, "the file is cut short%s: it does not end with PAR1",
                    whole ? "" : ", or is not a Parquet file");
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

/* Some writers leave the total at 0. Some readers then see no rows, and others do. */
static bool count_rows(const struct reader *r, struct footer *footer)
{
    struct field *root = r->layout.root;

    if (r->t.failed || !root || !r->has_groups || (footer->rows && footer->rows != r->group_rows))
        return damaged(r, "its count of rows is not its row groups'");
    if (r->group_rows > 0 && root->count == 0)
        return fail(r->err, ERR_UNSUPPORTED_PARQUET, "rows without columns are not supported");
    for (size_t i = 0; footer->rows != r->group_rows && i < root->count; i++)
        field_dispute(&root->children[i]);
    footer->rows = r->group_rows;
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

    struct reader r = {.arena = arena, .err = err};
    r.chunks = (struct chunk_reader){&r.t, file_size - (int64_t)size};
    r.t.rest = (struct bytes){tail.data + tail.size - size, size - TRAILER_SIZE};
    *footer = (struct footer){.rows = -1};
    for (struct thrift_item f = {0}; thrift_next(&r.t, &f);)
        if (!read_member(&r, f, footer))
            return false;
    if (!count_rows(&r, footer))
        return false;
    distrust_bounds(&r, footer);
    footer->root = r.layout.root;
    footer->leaves = r.layout.leaves;
    footer->leaf_count = r.layout.leaf_count;
    metadata_apply(arena, &r.metadata, footer);
    return true;
}
