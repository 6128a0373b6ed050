/* The numbers of fields are parquet.thrift's. Those that need no change are copied unread. */
#include "parquet/rewrite.h"

#include "parquet/element.h"
#include "parquet/schema_write.h"
#include "parquet/thrift_write.h"

enum { FILE_SCHEMA = 2, FILE_ROWS = 3, FILE_ROW_GROUPS = 4, FILE_KEY_VALUES = 5 };
enum { GROUP_CHUNKS = 1, CHUNK_METADATA = 3, METADATA_PATH = 3, METADATA_STATISTICS = 12 };

struct rewriter {
    struct thrift t;
    struct buf out;
    struct bytes file;
    const struct footer *footer;
    struct written_schema schema;
    struct page_sink *pages; /* NULL unless it is for the worker */
    struct error *err;
};

static void put_encoded(struct thrift_writer *to, int id, enum wire_type type,
                        struct encoded_list list)
{
    thrift_put_list(to, id, type, list.count);
    buf_add(to->out, list.items);
}

/* The fields of a ColumnMetaData that say where its pages are. NULL for any other. */
static int64_t *extent_member(struct chunk_extent *extent, int id)
{
    int64_t *const members[] = {[4] = &extent->codec,
                                [7] = &extent->size,
                                [9] = &extent->data_offset,
                                [10] = &extent->index_offset,
                                [11] = &extent->dictionary_offset};

    return (size_t)id < COUNT_OF(members) ? members[id] : NULL;
}

/* Reads ahead, in a copy of the reader. */
static struct chunk_extent peek_extent(struct thrift t, struct thrift_item item)
{
    struct chunk_extent extent = {0};

    for (struct thrift_item f = thrift_struct(&t, item); thrift_next(&t, &f);) {
        int64_t *member = extent_member(&extent, f.id);

        if (member)
            *member = thrift_integer(&t, f);
        else
            thrift_skip(&t, f);
    }
    return extent;
}

static void rewrite_metadata(struct rewriter *r, struct thrift_item item, size_t place,
                             struct thrift_writer to)
{
    const struct leaf *leaf = &r->footer->leaves[place];
    bool is_moved = r->pages && leaf->field->form == FORM_SPLIT;
    struct chunk_extent extent = is_moved ? peek_extent(r->t, item) : (struct chunk_extent){0};

    if (is_moved && !chunk_unsplit(r->file, leaf, &extent, r->pages, r->err))
        r->t = (struct thrift){.failed = true};
    for (struct thrift_item f = thrift_struct(&r->t, item); thrift_next(&r->t, &f);) {
        const int64_t *moved = is_moved ? extent_member(&extent, f.id) : NULL;

        if (moved) {
            thrift_skip(&r->t, f);
            thrift_put_integer(&to, f.id, (enum wire_type)f.type, *moved);
        } else if (f.id == METADATA_PATH) {
            thrift_skip(&r->t, f);
            put_encoded(&to, f.id, WIRE_BINARY, r->schema.paths[place]);
        } else if (f.id == METADATA_STATISTICS && r->pages) {
            thrift_skip(&r->t, f);
        } else {
            thrift_copy(&r->t, f, &to);
        }
    }
    thrift_end_struct(&to);
}

static void rewrite_chunk(struct rewriter *r, struct thrift_item item, size_t leaf)
{
    struct thrift_writer to = {&r->out};

    for (struct thrift_item f = thrift_struct(&r->t, item); thrift_next(&r->t, &f);) {
        if (f.id == CHUNK_METADATA)
            rewrite_metadata(r, f, leaf, thrift_put_struct(&to, f.id));
        else
            thrift_copy(&r->t, f, &to);
    }
    thrift_end_struct(&to);
}

/* footer_read has seen that there is one chunk for each leaf. */
static void rewrite_chunks(struct rewriter *r, struct thrift_item item, struct thrift_writer *to)
{
    struct thrift_item chunk;
    size_t count = thrift_list(&r->t, item, &chunk);

    thrift_put_list(to, item.id, WIRE_STRUCT, count);
    for (size_t leaf = 0; leaf < count; leaf++)
        rewrite_chunk(r, chunk, leaf);
}

static void rewrite_row_group(struct rewriter *r, struct thrift_item item)
{
    struct thrift_writer to = {&r->out};

    for (struct thrift_item f = thrift_struct(&r->t, item); thrift_next(&r->t, &f);) {
        if (f.id == GROUP_CHUNKS)
            rewrite_chunks(r, f, &to);
        else
            thrift_copy(&r->t, f, &to);
    }
    thrift_end_struct(&to);
}

static void rewrite_row_groups(struct rewriter *r, struct thrift_item item,
                               struct thrift_writer *to)
{
    struct thrift_item group;
    size_t count = thrift_list(&r->t, item, &group);

    thrift_put_list(to, item.id, WIRE_STRUCT, count);
    while (count--)
        rewrite_row_group(r, group);
}

static void rewrite_member(struct rewriter *r, struct thrift_item f, struct thrift_writer *to)
{
    switch (f.id) {
    case FILE_SCHEMA:
        thrift_skip(&r->t, f);
        put_encoded(to, f.id, WIRE_STRUCT, r->schema.elements);
        break;
    case FILE_ROWS:
        thrift_skip(&r->t, f);
        thrift_put_integer(to, f.id, WIRE_I64, r->footer->rows);
        break;
    case FILE_ROW_GROUPS:
        rewrite_row_groups(r, f, to);
        break;
    case FILE_KEY_VALUES:
        thrift_skip(&r->t, f);
        break;
    default:
        thrift_copy(&r->t, f, to);
    }
}

static bool rewrite(struct rewriter *r, struct bytes *ending)
{
    struct thrift_writer to = {&r->out};
    size_t size;

    if (!footer_size(r->file, (int64_t)r->file.size, &size, r->err))
        return false;
    r->t.rest = bytes_skip(r->file, r->file.size - size);
    for (struct thrift_item f = {0}; thrift_next(&r->t, &f);)
        rewrite_member(r, f, &to);
    thrift_end_struct(&to);

    uint32_t length = (uint32_t)r->out.size;
    buf_add(&r->out, BYTES_OF(length));
    buf_text(&r->out, "PAR1");
    *ending = buf_bytes(&r->out);
    return !r->t.failed; /* footer_read has decoded it all, so only a chunk's pages can fail */
}

bool footer_for_worker(struct arena *arena, struct bytes file, const struct footer *footer,
                       struct page_sink *pages, struct bytes *ending, struct error *err)
{
    struct rewriter r = {
        .out = {arena}, file, footer, schema_write(arena, footer, NULL), pages, err};

    return rewrite(&r, ending);
}

bool footer_with_names(struct arena *arena, struct bytes file, const struct footer *footer,
                       const struct column *names, struct bytes *ending, struct error *err)
{
    struct rewriter r = {
        .out = {arena}, file, footer, schema_write(arena, footer, names), NULL, err};

    return rewrite(&r, ending);
}
