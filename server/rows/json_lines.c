#include "rows/json_lines.h"

#include <inttypes.h>

#include "base/json.h"
#include "rows/scratch.h"

static void write_json(struct buf *sql, const char *value, const struct column *column);

/* Whether DuckDB writes the JSON that we want. Leaving such a column alone saves planning time. */
static bool is_native(const struct column *column)
{
    struct type type = column->type;

    if (type.kind == TYPE_LIST)
        return is_native(column->children);
    if (type_family(type) == FAMILY_EXACT)
        return type.kind != TYPE_DECIMAL && type_max(type) <= JSON_SAFE_MAX;
    return type.kind == TYPE_BOOLEAN || type.kind == TYPE_STRING;
}

/* NULL stays NULL. A value that becomes text is quoted by the object or list that holds it. */
static void write_leaf(struct buf *sql, const char *value, struct type type)
{
    if (type.kind == TYPE_INT64 || type.kind == TYPE_UINT64) /* a double would round some */
        buf_printf(sql,
                   "CASE WHEN abs(%s::DOUBLE) <= %" PRId64
                   " THEN to_json(%s) ELSE to_json(%s::VARCHAR) END",
                   value, JSON_SAFE_MAX, value, value);
    else if (type_family(type) == FAMILY_FLOAT)
        buf_printf(sql,
                   "CASE WHEN isfinite(%s) THEN %s::VARCHAR::JSON WHEN isnan(%s) THEN"
                   " to_json('NaN') ELSE to_json(replace(%s::VARCHAR, 'inf', 'Infinity')) END",
                   value, value, value, value);
    else if (type.kind == TYPE_BINARY)
        buf_printf(sql, "CASE WHEN %s IS NOT NULL THEN json_object('hex', lower(hex(%s))) END",
                   value, value);
    else if (type_family(type) == FAMILY_TIMESTAMP || type_family(type) == FAMILY_TIMESTAMPTZ)
        buf_printf(sql, "replace(replace(%s::VARCHAR, ' ', 'T'), '+00', 'Z')", value);
    else
        buf_printf(sql, "%s::VARCHAR", value);
}

/* `value` is NULL for a whole row. */
static void write_object(struct buf *sql, const char *value, const struct column *parent)
{
    buf_text(sql, "json_object(");
    for (size_t i = 0; i < parent->count; i++) {
        const struct column *column = &parent->children[i];

        buf_text(sql, i ? ", " : "");
        buf_quoted(sql, '\'', column->name.text);
        buf_text(sql, ", ");
        write_json(sql, value ? sql_member(sql->arena, value, i) : sql_column(sql->arena, column),
                   column);
    }
    buf_byte(sql, ')');
}

static void write_items(struct buf *sql, const char *value, const struct column *column)
{
    const char *item = arena_printf(sql->arena, "item%d", column->id);
    bool is_map = column->type.kind == TYPE_MAP;
    bool is_object = is_map && column->children->type.kind == TYPE_STRING;

    buf_printf(sql,
               "to_json(%s(list_transform(%s, lambda %s: ", is_object ? "map_from_entries" : "",
               is_map ? sql_map_entries(sql->arena, value) : value, item);
    if (is_object) {
        buf_printf(sql, "struct_pack(key := %s, value := ", sql_member(sql->arena, item, 0));
        write_json(sql, sql_member(sql->arena, item, 1), &column->children[1]);
        buf_byte(sql, ')');
    } else if (is_map) {
        write_object(sql, item, column);
    } else {
        write_json(sql, item, column->children);
    }
    buf_text(sql, ")))");
}

static void write_json(struct buf *sql, const char *value, const struct column *column)
{
    if (is_native(column)) {
        buf_text(sql, value);
    } else if (column->type.kind == TYPE_STRUCT) {
        buf_printf(sql, "CASE WHEN %s IS NOT NULL THEN ", value);
        write_object(sql, value, column);
        buf_text(sql, " END");
    } else if (type_is_nested(column->type)) {
        write_items(sql, value, column);
    } else {
        write_leaf(sql, value, column->type);
    }
}

/* It adds up the size first, since a small Parquet file can hold more text than the disk does. */
bool rows_write_json(struct worker *worker, struct arena *arena, const struct input *input,
                     struct row_range range, const char *output, int64_t limit, struct error *err)
{
    struct buf lines = {.arena = arena};
    const char *cell;
    int64_t size;

    buf_text(&lines, "(SELECT encode(");
    write_object(&lines, NULL, input->schema);
    buf_text(&lines, "::VARCHAR || chr(10)) AS line");
    sql_from_columns(&lines, input);
    buf_printf(&lines,
               " WHERE " SQL_ROW_NUMBER " >= %" PRId64 " AND " SQL_ROW_NUMBER " < %" PRId64 ")",
               range.start, range.end);

    const char *sum = arena_printf(arena, "SELECT coalesce(sum(octet_length(line)), 0) FROM %s",
                                   buf_string(&lines));
    if (!worker_run(worker, arena, sum, &cell, err))
        return false;
    if (!integer_parse(cell, 0, limit, &size))
        return fail(err, ERR_TOO_LARGE, "the rows are too large as JSON");

    const char *copy =
        arena_printf(arena, "COPY %s TO '%s' (FORMAT blob)", buf_string(&lines), output);
    return worker_run(worker, arena, copy, &cell, err);
}

bool rows_pick_json(struct worker *worker, struct arena *arena, const struct input *input,
                    const int64_t *numbers, size_t count, struct bytes *lines, struct error *err)
{
    const char *output = scratch_name(arena, "json"), *cell;
    struct buf sql = {.arena = arena};

    buf_text(&sql, "COPY (SELECT encode(" SQL_ROW_NUMBER " || ' ' || ");
    write_object(&sql, NULL, input->schema);
    buf_text(&sql, "::VARCHAR || chr(10))");
    sql_from_columns(&sql, input);
    for (size_t i = 0; i < count; i++)
        buf_printf(&sql, "%s%" PRId64, i ? "," : " WHERE " SQL_ROW_NUMBER " IN (", numbers[i]);
    buf_printf(&sql, ")) TO '%s' (FORMAT blob)", output);
    return worker_run(worker, arena, buf_string(&sql), &cell, err) &&
           scratch_take(worker, arena, output, lines, err);
}
