/* Reading files through their mappings. */
#include "rows/sql.h"

#include <inttypes.h>

#include "expr/mask.h"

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

static void convert(struct buf *sql, const char *value, const struct field *field,
                    const struct column *column);

static void convert_child(struct buf *sql, const char *value, const struct field *parent,
                          const struct column *column)
{
    const struct field *field = mapping_child(parent, column);

    buf_printf(sql, "%sf%zu := ", column_position(column) ? ", " : "", column_position(column));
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
        buf_printf(sql, "map_from_entries(list_transform(%s(%s), lambda %s: ",
                   field->form == FORM_INLINE ? "" : "map_entries", value, item);
        convert_members(sql, item, field, column);
        buf_text(sql, "))");
    }
}

/* Reads the text of an expr/constant.h. */
static void parse_text(struct buf *sql, const char *text, struct type type)
{
    buf_printf(sql, type.kind == TYPE_BINARY ? "unhex(%s)::" : "%s::", text);
    sql_type(sql, &(struct column){.type = type});
}

static void write_constant(struct buf *sql, struct constant constant, struct type type)
{
    struct buf hex = {.arena = sql->arena};

    buf_hex(&hex, bytes_of_text(constant.text));
    parse_text(sql, arena_printf(sql->arena, "decode(unhex('%s'))", buf_string(&hex)), type);
}

/*
 * The same year, month and day in the Gregorian calendar, which has three leap days fewer in four
 * centuries. Centuries are counted from 1 March of the year -6,000,000, so that none is negative.
 */
static void convert_julian(struct buf *sql, const char *day)
{
    const char *centuries = arena_printf(
        sql->arena, "((4 * (%s - DATE '1970-01-01' + 2192219470) + 3) // 146100)", day);

    buf_printf(sql,
               "CASE WHEN %s < DATE '1582-10-15' AND isfinite(%s)"
               " THEN %s + (45002 - (3 * %s + 3) // 4)::INTEGER ELSE %s END",
               day, day, day, centuries, day);
}

/* Nothing here can lose a value: the file was checked before it was committed. */
static void convert_leaf(struct buf *sql, const char *value, const struct field *field,
                         struct type type)
{
    if (field->form == FORM_INLINE)
        parse_text(sql, value, field->type);
    else if (field->form == FORM_JULIAN)
        convert_julian(sql, value);
    else if (field->form == FORM_RANGE)
        buf_printf(sql, "(%" PRId64 " + file_row_number::HUGEINT * %" PRId64 ")::BIGINT",
                   field->start, field->step);
    else if (field->form == FORM_INT96 && type_scale(type) == 9)
        buf_printf(sql, "make_timestamp_ns(%s::BIGINT)", sql_int96_nanos(sql->arena, value));
    else if (field->form == FORM_INT96)
        buf_printf(sql, "make_%s((%s // 1000)::BIGINT)", type_name(sql->arena, type),
                   sql_int96_nanos(sql->arena, value));
    else if (field->type.kind == TYPE_BINARY && type.kind == TYPE_STRING)
        buf_printf(sql, "decode(%s)", value);
    else if (field->type.kind == TYPE_STRING && type.kind == TYPE_BINARY)
        buf_printf(sql, "encode(%s)", value);
    else
        buf_text(sql, value);
}

static void convert_raw(struct buf *sql, const char *value, const struct field *field,
                        const struct column *column)
{
    if (!field && column->fallback.text) {
        write_constant(sql, column->fallback, column->type);
    } else if (!field || field->form == FORM_NULL) {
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

/* HMAC-SHA-256, in hex. */
static const char *keyed_hash(struct arena *arena, const struct digest *key, const char *message)
{
    const uint8_t pads[] = {0x5c, 0x36};
    struct buf padded[COUNT_OF(pads)] = {{.arena = arena}, {.arena = arena}};

    for (size_t pad = 0; pad < COUNT_OF(pads); pad++)
        for (size_t i = 0; i < 64; i++)
            buf_printf(&padded[pad], "%02x", pads[pad] ^ (i < sizeof(*key) ? key->bytes[i] : 0));
    return arena_printf(arena, "sha256(unhex('%s') || unhex(sha256(unhex('%s') || %s)))",
                        buf_string(&padded[0]), buf_string(&padded[1]), message);
}

static void write_mask(struct buf *sql, const char *raw, const struct column *column)
{
    const struct mask *mask = column->mask;
    enum type_kind kind = column->type.kind;

    if (mask->kind == MASK_CONSTANT) {
        write_constant(sql, mask->constant, column->type);
    } else if (mask->kind == MASK_LAST4) { /* a short value would be there whole */
        buf_printf(sql, "('****' || right(%s, CASE WHEN length(%s) > 4 THEN 4 ELSE 0 END))", raw,
                   raw);
    } else if (mask->kind == MASK_HASH) {
        const char *bytes =
            arena_printf(sql->arena, kind == TYPE_BINARY ? "(%s)" : "encode((%s)::VARCHAR)", raw);

        buf_printf(sql,
                   kind == TYPE_STRING ? "%s"
                   : kind == TYPE_UUID ? "left(%s, 32)"
                                       : "unhex(%s)",
                   keyed_hash(sql->arena, mask->key, bytes));
    } else {
        buf_text(sql, "NULL");
    }
    buf_text(sql, "::");
    sql_type(sql, column);
}

static void convert(struct buf *sql, const char *value, const struct field *field,
                    const struct column *column)
{
    struct buf raw = {.arena = sql->arena};

    convert_raw(column->mask ? &raw : sql, value, field, column);
    if (column->mask)
        write_mask(sql, buf_string(&raw), column);
}

/* Inline rows are text at the leaves. A struct is keyed by position, and a map is a list of them.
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
    buf_text(sql, is_list ? "[]" : field->type.kind == TYPE_MAP ? ")[]" : ")");
}

static bool is_inline(const struct source *source)
{
    return source->mapping && mapping_is_inline(source->mapping);
}

/* Every field is renamed, so none can hide Parquet's file_row_number. JSON has no such thing. */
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
    buf_text(sql, is_inline(source) ? ",place)" : ")");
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
               is_inline(source) ? "place - 1" : "file_row_number", (long long)first_row);
    for (size_t i = 0; i < schema->count; i++) {
        const struct column *column = &schema->children[i];
        const struct field *field = root ? mapping_child(root, column) : NULL;
        const char *value =
            arena_printf(sql->arena, "f%zu", field ? (size_t)(field - root->children) : i);

        buf_text(sql, ", ");
        if (root)
            convert(sql, value, field, column);
        else
            buf_text(sql, value);
        buf_printf(sql, " AS %s", sql_column(sql->arena, column));
    }
    read_file(sql, source, root ? mapping_stored_count(root) : schema->count);
}

/* By halves, so that many sources nest no deeper than their log. */
static void unite(struct buf *sql, struct input input, int64_t *next_row)
{
    size_t half = input.count / 2;

    buf_byte(sql, '(');
    if (input.count == 1) {
        select_source(sql, input.schema, input.sources, *next_row);
        *next_row += input.sources->rows;
    } else {
        unite(sql, (struct input){input.schema, input.sources, half}, next_row);
        buf_text(sql, " UNION ALL ");
        unite(sql, (struct input){input.schema, input.sources + half, input.count - half},
              next_row);
    }
    buf_byte(sql, ')');
}

void sql_from_columns(struct buf *sql, const struct input *input)
{
    const struct column *schema = input->schema;

    buf_text(sql, " FROM ");
    if (input->count > 0) {
        unite(sql, *input, &(int64_t){0});
        return;
    }
    buf_text(sql, "(SELECT 0 AS " SQL_ROW_NUMBER);
    for (const struct column *c = schema->children; c < schema->children + schema->count; c++) {
        buf_text(sql, ", NULL::");
        sql_type(sql, c);
        buf_printf(sql, " AS %s", sql_column(sql->arena, c));
    }
    buf_text(sql, " LIMIT 0)");
}
