#include "rows/sql.h"

#include "rows/sql_convert.h"

/*
 * The DuckDB type of a field of inline rows. Leaves are text, a struct is keyed by position, and a
 * map is a list of such structs.
 */
static void inline_type(struct buf *sql, const struct field *field)
{
    bool is_list = field->type.kind == TYPE_LIST;

    if (field->count == 0) {
        buf_text(sql, "VARCHAR");
        return;
    }
    for (size_t i = 0; i < field->count; i++) {
        if (!is_list)
            buf_printf(sql, "%s\"%zu\" ", i ? ", " : "STRUCT(", i);
        inline_type(sql, &field->children[i]);
    }
    if (!is_list)
        buf_text(sql, ")");
    if (is_list || field->type.kind == TYPE_MAP)
        buf_text(sql, "[]");
}

static bool is_inline(const struct source *source)
{
    return source->mapping && mapping_is_inline(source->mapping);
}

/*
 * Every field is renamed, so that none can hide Parquet's file_row_number. JSON has no such column,
 * so its rows are numbered from 1 as line_number.
 */
static void read_file(struct buf *sql, const struct source *source, size_t field_count)
{
    if (is_inline(source)) {
        buf_printf(sql,
                   " FROM read_json('%s', format = 'newline_delimited', records = true,"
                   " hive_partitioning = false, maximum_object_size = %zu, columns = ",
                   source->file, INLINE_MAX_ROW_BYTES);
        for (size_t i = 0; i < field_count; i++) {
            buf_printf(sql, "%c'%zu': '", i ? ',' : '{', i);
            inline_type(sql, &source->mapping->children[i]);
            buf_byte(sql, '\'');
        }
        buf_text(sql, "}) WITH ORDINALITY");
    } else {
        buf_printf(sql, " FROM read_parquet('%s', hive_partitioning = false, int96_as = 'struct')",
                   source->file);
    }
    for (size_t i = 0; i < field_count; i++)
        buf_printf(sql, "%sf%zu", i ? "," : " AS file(", i);
    buf_text(sql, is_inline(source) ? ",line_number)" : ")");
}

void sql_from_fields(struct buf *sql, const struct source *source)
{
    read_file(sql, source, mapping_stored_count(source->mapping));
}

/* How many rows have been left out before a staged one. `*staged` counts those of earlier ranges.
 */
static void write_skipped(struct buf *sql, const struct row_range *ranges, size_t count,
                          int64_t *staged)
{
    size_t half = count / 2;

    if (count == 1) {
        buf_printf(sql, "%lld", (long long)(ranges->start - *staged));
        *staged += ranges->end - ranges->start;
        return;
    }

    int64_t middle = *staged;
    for (size_t i = 0; i < half; i++)
        middle += ranges[i].end - ranges[i].start;
    buf_printf(sql, "CASE WHEN file_row_number < %lld THEN ", (long long)middle);
    write_skipped(sql, ranges, half, staged);
    buf_text(sql, " ELSE ");
    write_skipped(sql, ranges + half, count - half, staged);
    buf_text(sql, " END");
}

static void select_source(struct buf *sql, const struct column *schema, const struct source *source,
                          int64_t first_row)
{
    const struct field *root = source->mapping;

    buf_printf(sql, "SELECT %s + %lld", is_inline(source) ? "line_number - 1" : "file_row_number",
               (long long)first_row);
    if (source->ranges) {
        buf_text(sql, " + ");
        write_skipped(sql, source->ranges, source->range_count, &(int64_t){0});
    }
    buf_text(sql, " AS " SQL_ROW_NUMBER);
    for (size_t i = 0; i < schema->count; i++) {
        const struct column *column = &schema->children[i];
        const struct field *field = root ? mapping_child(root, column) : NULL;
        const char *value =
            arena_printf(sql->arena, "f%zu", field ? (size_t)(field - root->children) : i);

        buf_text(sql, ", ");
        if (root)
            sql_convert(sql, value, field, column);
        else
            buf_text(sql, value);
        buf_printf(sql, " AS %s", sql_column(sql->arena, column));
    }
    read_file(sql, source, root ? mapping_stored_count(root) : schema->count);
}

/* Unites the sources by halves, so that the depth of the SQL is the logarithm of their number. */
static void write_union(struct buf *sql, struct input input, int64_t *next_row)
{
    size_t half = input.count / 2;

    buf_byte(sql, '(');
    if (input.count == 1) {
        select_source(sql, input.schema, input.sources, *next_row);
        *next_row += input.sources->rows;
    } else {
        write_union(sql, (struct input){input.schema, input.sources, half}, next_row);
        buf_text(sql, " UNION ALL ");
        write_union(sql, (struct input){input.schema, input.sources + half, input.count - half},
                    next_row);
    }
    buf_byte(sql, ')');
}

void sql_from_columns(struct buf *sql, const struct input *input)
{
    const struct column *schema = input->schema;

    buf_text(sql, " FROM ");
    if (input->count > 0) {
        write_union(sql, *input, &(int64_t){0});
        return;
    }
    buf_text(sql, "(SELECT 0 AS " SQL_ROW_NUMBER);
    for (size_t i = 0; i < schema->count; i++) {
        buf_text(sql, ", NULL::");
        sql_type(sql, &schema->children[i]);
        buf_printf(sql, " AS %s", sql_column(sql->arena, &schema->children[i]));
    }
    buf_text(sql, " LIMIT 0)");
}
