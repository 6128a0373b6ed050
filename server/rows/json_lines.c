#include "rows/json_lines.h"

#include <inttypes.h>

#include "base/json.h"

static void write_json(struct buf *sql, const char *value, const struct column *column);

static void write_leaf(struct buf *sql, const char *value, struct type type)
{
    switch (type_family(type)) {
    case FAMILY_EXACT: /* what a double would round goes as a string */
        if (type.kind == TYPE_DECIMAL)
            buf_printf(sql, "to_json(%s::VARCHAR)", value);
        else
            buf_printf(sql,
                       "CASE WHEN abs(%s::HUGEINT) <= %" PRId64
                       " THEN to_json(%s) ELSE to_json(%s::VARCHAR) END",
                       value, JSON_SAFE_MAX, value, value);
        break;
    case FAMILY_FLOAT:
        buf_printf(sql,
                   "CASE WHEN isfinite(%s) THEN %s::VARCHAR::JSON WHEN isnan(%s) THEN"
                   " to_json('NaN') ELSE to_json(replace(%s::VARCHAR, 'inf', 'Infinity')) END",
                   value, value, value, value);
        break;
    case FAMILY_BINARY:
        buf_printf(sql, "json_object('hex', lower(hex(%s)))", value);
        break;
    case FAMILY_TIMESTAMP:
    case FAMILY_TIMESTAMPTZ:
        buf_printf(sql, "to_json(replace(replace(%s::VARCHAR, ' ', 'T'), '+00', 'Z'))", value);
        break;
    default:
        buf_printf(sql, type.kind == TYPE_BOOLEAN ? "to_json(%s)" : "to_json(%s::VARCHAR)", value);
    }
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
               "to_json(%s(list_transform(%s(%s), lambda %s: ", is_object ? "map_from_entries" : "",
               is_map ? "map_entries" : "", value, item);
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
    buf_printf(sql, "CASE WHEN %s IS NOT NULL THEN ", value);
    if (column->type.kind == TYPE_STRUCT)
        write_object(sql, value, column);
    else if (type_is_nested(column->type))
        write_items(sql, value, column);
    else
        write_leaf(sql, value, column->type);
    buf_text(sql, " END");
}

/* Measured first: a small Parquet file can hold more text than the disk does. */
bool rows_write_json(struct worker *worker, struct arena *arena, const struct input *input,
                     const char *output, int64_t limit, struct error *err)
{
    struct buf lines = {.arena = arena};
    const char *cell;
    int64_t size;

    buf_text(&lines, "(SELECT encode(");
    write_object(&lines, NULL, input->schema);
    buf_text(&lines, "::VARCHAR || chr(10)) AS line");
    sql_from_columns(&lines, input);
    buf_byte(&lines, ')');
    if (!worker_run(worker, arena,
                    arena_printf(arena, "SELECT coalesce(sum(octet_length(line)), 0) FROM %s",
                                 buf_string(&lines)),
                    &cell, err))
        return false;
    if (!integer_parse(cell, 0, limit, &size))
        return fail(err, ERR_TOO_LARGE, "the rows are too large as JSON");
    return worker_run(
        worker, arena,
        arena_printf(arena, "COPY %s TO '%s' (FORMAT blob)", buf_string(&lines), output), &cell,
        err);
}
