/* Reading files through their mappings. */
#include "rows/sql.h"

static const char *const type_names[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = "BOOLEAN",
    [TYPE_INT8] = "TINYINT",
    [TYPE_INT16] = "SMALLINT",
    [TYPE_INT32] = "INTEGER",
    [TYPE_INT64] = "BIGINT",
    [TYPE_UINT8] = "UTINYINT",
    [TYPE_UINT16] = "USMALLINT",
    [TYPE_UINT32] = "UINTEGER",
    [TYPE_UINT64] = "UBIGINT",
    [TYPE_FLOAT] = "FLOAT",
    [TYPE_DOUBLE] = "DOUBLE",
    [TYPE_STRING] = "VARCHAR",
    [TYPE_BINARY] = "BLOB",
    [TYPE_UUID] = "UUID",
    [TYPE_DATE] = "DATE",
    [TYPE_TIME] = "TIME",
    [TYPE_TIME_NS] = "TIME_NS",
    [TYPE_TIMESTAMP] = "TIMESTAMP",
    [TYPE_TIMESTAMP_NS] = "TIMESTAMP_NS",
    [TYPE_TIMESTAMPTZ] = "TIMESTAMPTZ",
    [TYPE_TIMESTAMPTZ_NS] = "TIMESTAMPTZ_NS",
    [TYPE_STRUCT] = "STRUCT(",
    [TYPE_LIST] = "",
    [TYPE_MAP] = "MAP(",
};

void sql_type(struct buf *sql, const struct column *column)
{
    enum type_kind kind = column->type.kind;

    buf_text(sql, kind == TYPE_DECIMAL ? type_name(sql->arena, column->type) : type_names[kind]);
    for (size_t i = 0; i < column->count; i++) {
        buf_text(sql, i ? ", " : "");
        if (kind == TYPE_STRUCT)
            buf_printf(sql, "f%zu ", i);
        sql_type(sql, &column->children[i]);
    }
    if (column->count)
        buf_text(sql, kind == TYPE_LIST ? "[]" : ")");
}

const char *sql_member(struct arena *arena, const char *value, size_t position)
{
    return arena_printf(arena, "struct_extract_at(%s, %zu)", value, position + 1);
}

const char *sql_column(struct arena *arena, const struct column *column)
{
    if (!column->parent->parent)
        return arena_printf(arena, "c%d", column->id);
    return sql_member(arena, sql_column(arena, column->parent), column_position(column));
}

/* Read as a day and a time, since neither of DuckDB's timestamps holds every INT96. */
const char *sql_int96_nanos(struct arena *arena, const char *value)
{
    return arena_printf(arena,
                        "((%s - DATE '1970-01-01')::HUGEINT * 86400000000000 + epoch_ns(%s))",
                        sql_member(arena, value, 0), sql_member(arena, value, 1));
}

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

static void select_source(struct buf *sql, const struct column *schema, const struct source *source,
                          int64_t first_row)
{
    const struct field *root = source->mapping;

    buf_printf(sql, "SELECT %s + %lld AS " SQL_ROW_NUMBER,
               is_inline(source) ? "line_number - 1" : "file_row_number", (long long)first_row);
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
