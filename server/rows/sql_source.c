/* Reading a file through its mapping. */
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
        if (kind == TYPE_STRUCT) {
            buf_quoted(sql, '"', column->children[i].name.text);
            buf_byte(sql, ' ');
        }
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

static void convert(struct buf *sql, const char *value, const struct field *field,
                    const struct column *column);

static void convert_child(struct buf *sql, const char *value, const struct field *parent,
                          const struct column *column)
{
    const struct field *field = mapping_child(parent, column);

    buf_text(sql, column_position(column) ? ", " : "");
    buf_quoted(sql, '"', column->name.text);
    buf_text(sql, " := ");
    convert(sql, field ? sql_member(sql->arena, value, (size_t)(field - parent->children)) : NULL,
            field, column);
}

static void convert_members(struct buf *sql, const char *value, const struct field *field,
                            const struct column *column)
{
    buf_text(sql, "struct_pack(");
    for (size_t i = 0; i < column->count; i++)
        convert_child(sql, value, field, &column->children[i]);
    buf_byte(sql, ')');
}

static void convert_nested(struct buf *sql, const char *value, const struct field *field,
                           const struct column *column)
{
    const char *item = arena_printf(sql->arena, "item%d", column->id);

    if (column->type.kind == TYPE_STRUCT) {
        buf_printf(sql, "CASE WHEN %s IS NOT NULL THEN ", value);
        convert_members(sql, value, field, column);
        buf_text(sql, " END");
    } else if (column->type.kind == TYPE_LIST) {
        buf_printf(sql, "list_transform(%s, lambda %s: ", value, item);
        convert(sql, item, field->children, column->children);
        buf_byte(sql, ')');
    } else {
        buf_printf(sql, "map_from_entries(list_transform(map_entries(%s), lambda %s: ", value,
                   item);
        convert_members(sql, item, field, column);
        buf_text(sql, "))");
    }
}

/* Nothing here can lose a value: the file was checked before it was committed. */
static void convert_leaf(struct buf *sql, const char *value, const struct field *field,
                         struct type type)
{
    if (field->form == FORM_INT96 && type_scale(type) == 9)
        buf_printf(sql, "make_timestamp_ns(%s::BIGINT)", sql_int96_nanos(sql->arena, value));
    else if (field->form == FORM_INT96)
        buf_printf(sql, "make_%s((%s // 1000)::BIGINT)", type_name(sql->arena, type),
                   sql_int96_nanos(sql->arena, value));
    else if (field->type.kind == TYPE_BINARY && type.kind == TYPE_STRING)
        buf_printf(sql, "decode(%s)", value);
    else if (field->type.kind == TYPE_STRING && type.kind == TYPE_BINARY)
        buf_printf(sql, "encode(%s::VARCHAR)", value);
    else
        buf_printf(sql, "%s%s", value, field->type.kind == TYPE_TIME ? "::TIME" : "");
}

static void convert(struct buf *sql, const char *value, const struct field *field,
                    const struct column *column)
{
    if (!field || field->form == FORM_NULL) {
        buf_text(sql, "NULL");
    } else if (mapping_is_exact(field, column)) {
        buf_text(sql, value);
        return;
    } else if (type_is_nested(column->type)) {
        convert_nested(sql, value, field, column);
        return;
    } else {
        convert_leaf(sql, value, field, column->type);
    }
    buf_text(sql, "::");
    sql_type(sql, column);
}

void sql_from_fields(struct buf *sql, const struct source *source)
{
    size_t count = source->mapping ? source->mapping->count : source->schema->count;

    buf_printf(sql,
               " FROM read_parquet('%s', hive_partitioning = false, int96_as = 'struct') AS file",
               source->file);
    for (size_t i = 0; i < count; i++)
        buf_printf(sql, "%cf%zu", i ? ',' : '(', i);
    buf_byte(sql, ')');
}

void sql_from_columns(struct buf *sql, const struct source *source)
{
    const struct field *root = source->mapping;

    buf_text(sql, " FROM (SELECT ");
    for (size_t i = 0; i < source->schema->count; i++) {
        const struct column *column = &source->schema->children[i];
        const struct field *field = root ? mapping_child(root, column) : NULL;
        const char *value =
            arena_printf(sql->arena, "f%zu", field ? (size_t)(field - root->children) : i);

        buf_text(sql, i ? ", " : "");
        if (root)
            convert(sql, value, field, column);
        else
            buf_text(sql, value);
        buf_printf(sql, " AS %s", sql_column(sql->arena, column));
    }
    sql_from_fields(sql, source);
    buf_byte(sql, ')');
}

const char *sql_extract(struct arena *arena, const struct source *source,
                        const struct predicate *rows, const char *output)
{
    struct buf sql = {.arena = arena};

    /* The names come last, where a column that is called c1 cannot be taken for ours. */
    buf_text(&sql, "COPY (FROM (SELECT *");
    sql_from_columns(&sql, source);
    buf_text(&sql, " WHERE ");
    sql_predicate(&sql, rows);
    buf_text(&sql, ") AS visible");
    for (size_t i = 0; i < source->schema->count; i++) {
        buf_byte(&sql, i ? ',' : '(');
        buf_quoted(&sql, '"', source->schema->children[i].name.text);
    }
    /* A row group is built in memory, so wide rows need a limit in bytes. */
    buf_printf(&sql,
               ")) TO '%s' (FORMAT parquet, PARQUET_VERSION V1, COMPRESSION snappy,"
               " ROW_GROUP_SIZE_BYTES '64MB')",
               output);
    return buf_string(&sql);
}
