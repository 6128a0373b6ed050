#include "rows/sql_names.h"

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

/* The search takes the square of a map's size, so it is made only in a map that needs it. */
const char *sql_map_entries(struct arena *arena, const char *map)
{
    const char *keys = arena_printf(arena, "map_keys(%s)", map);

    return arena_printf(arena,
                        "CASE WHEN list_unique(%s) < len(%s) THEN list_filter(map_entries(%s),"
                        " lambda entry, n: NOT list_contains(%s[n + 1:], entry.key))"
                        " ELSE map_entries(%s) END",
                        keys, keys, map, keys, map);
}

/* Read as a day and a time, since neither of DuckDB's timestamps holds every INT96. */
const char *sql_int96_nanos(struct arena *arena, const char *value)
{
    return arena_printf(arena,
                        "((%s - DATE '1970-01-01')::HUGEINT * 86400000000000 + epoch_ns(%s))",
                        sql_member(arena, value, 0), sql_member(arena, value, 1));
}
