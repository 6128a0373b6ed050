/* A Parquet file, vetted, spliced and regrouped. The footer reader must accept all that is written.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "parquet/bind.h"
#include "parquet/chunk.h"
#include "parquet/grouping.h"
#include "parquet/mapping.h"
#include "parquet/page.h"
#include "parquet/shape.h"
#include "parquet/splice.h"
#include "parquet/vet.h"
#include "target.h"

/* A few bytes can stand for far more rows, or a larger page, than a run has time or memory for. */
enum { MAX_VALUES = 100000, MAX_PAGE_BYTES = 1 << 20 };

static struct bytes bytes_of_splice(struct arena *arena, const struct spliced_file *file,
                                    struct bytes donor)
{
    struct buf out = {.arena = arena};

    for (const struct span *span = file->spans; span < file->spans + file->span_count; span++) {
        struct bytes from = span->donor == LITERALS ? file->literals : donor;

        REQUIRE(span->offset == (int64_t)out.size && span->size > 0);
        REQUIRE(span->donor_offset >= 0 && span->donor_offset + span->size <= (int64_t)from.size);
        buf_add(&out, (struct bytes){from.data + span->donor_offset, (size_t)span->size});
    }
    REQUIRE(file->size == (int64_t)out.size);
    return buf_bytes(&out);
}

static void require_columns(const struct field *field, const struct column *column)
{
    REQUIRE(type_equal(field->type, column->type) && field->count == column->count);
    REQUIRE(field->stated_id == column->id);
    for (size_t i = 0; i < field->count; i++)
        require_columns(&field->children[i], &column->children[i]);
}

static struct footer read_back(struct arena *arena, struct bytes file, const struct column *schema,
                               int64_t rows)
{
    struct footer footer;
    struct error err;

    REQUIRE(footer_read(arena, file, (int64_t)file.size, &footer, &err));
    REQUIRE(footer.rows == rows && footer_can_be_spliced(&footer));
    if (schema)
        require_columns(footer.root, schema);
    return footer;
}

/* Takes the later row groups, and the columns that have usual pages. */
static void splice(struct arena *arena, struct bytes input, const struct footer *footer,
                   const struct column *schema)
{
    const struct row_group *first = &footer->groups[footer->group_count / 2];
    const struct section section = {0, first->first_row, footer->rows - first->first_row};
    const struct splice_spec spec = {&(struct donor){footer, KEEP_BELIEVED}, 0, &section, 1};
    const struct column **usual = NULL;
    struct spliced_file file;
    struct error err;
    size_t count = 0;

    bool *is_wanted = memset(arena_alloc(arena, footer->root->count), true, footer->root->count);
    file = splice_for_worker(arena, footer, is_wanted, &section, 1);
    read_back(arena, bytes_of_splice(arena, &file, input), NULL, section.rows);

    for (const struct column *column = schema->children; column < schema->children + schema->count;
         column++)
        if (mapping_has_pages_for(mapping_child(footer->root, column), column))
            *ARENA_PUSH(arena, usual, count) = column;
    if (count == 0)
        return;
    schema = schema_select(arena, usual, count);
    REQUIRE(splice_file(arena, &spec, schema, &file, &err));
    read_back(arena, bytes_of_splice(arena, &file, input), schema, section.rows);
}

static bool is_small(struct arena *arena, struct bytes input, const struct footer *footer)
{
    struct chunk *chunks = ARENA_ARRAY(arena, struct chunk, footer->leaf_count);
    int64_t values = footer->rows;
    struct page page;

    for (size_t group = 0; group < footer->group_count; group++) {
        chunks_of_group(footer, group, chunks);
        for (const struct chunk *chunk = chunks; chunk < chunks + footer->leaf_count; chunk++) {
            struct bytes pages = {input.data + chunk_start(chunk), (size_t)chunk->size};

            while (pages.size > 0 && page_take(&pages, &page)) {
                values += MIN(page.values, MAX_VALUES);
                if (page.size > MAX_PAGE_BYTES)
                    return false;
            }
        }
    }
    return values < MAX_VALUES;
}

/* Whatever it takes comes out clean. */
static void regroup(struct arena *arena, const struct written_file *written,
                    const struct column *schema)
{
    const struct field *root = written->footer.root;
    struct grouping grouping = {.count = 0};
    struct bytes output;
    struct error err;

    if (root->count != schema->count || !mapping_has_pages_for(root, schema))
        return;
    if (schema->children->count == 0)
        grouping_add(&grouping, schema->children, 1);

    const struct regroup_format format = {shape_all_optional(arena, &written->footer, schema),
                                          schema};
    struct regrouper *regrouper = regrouper_new(arena, format);
    int fd = fd_keep(arena, memfd_create("regrouped", MFD_CLOEXEC));
    if (!regrouper_add(regrouper, written, grouping_apply(arena, &grouping, written, schema), fd,
                       &err))
        return;
    REQUIRE(regrouper_end(regrouper, fd, &err));
    REQUIRE(fd_map(arena, fd, (size_t)lseek(fd, 0, SEEK_END), &output));

    const struct footer footer = read_back(arena, output, schema, written->footer.rows);
    struct bytes is_clean = vet_pages(arena, output, &footer, INT64_MAX);
    REQUIRE(!memchr(is_clean.data, 0, is_clean.size));
}

void fuzz_one(struct arena *arena, struct bytes input, const char *text)
{
    struct written_file file = {input};
    const struct column *schema;
    struct error err;
    bool needs_scan;

    (void)text;
    if (!footer_read(arena, input, (int64_t)input.size, &file.footer, &err) ||
        file.footer.rows == 0)
        return;
    if (!footer_can_be_spliced(&file.footer) ||
        !mapping_infer_schema(arena, &file.footer, &schema, &err))
        return;
    if (!mapping_bind(arena, &file.footer, schema, &needs_scan, &err))
        return;
    vet_pages(arena, input, &file.footer, clock_monotonic() + SECOND);
    splice(arena, input, &file.footer, schema);
    if (is_small(arena, input, &file.footer))
        regroup(arena, &file, schema);
}
