/* Predicates as DuckDB's SQL. DuckDB orders NaN, zeros, strings and uuids as expr/value.h does. */
#include "rows/sql.h"

static void write_clock(struct buf *sql, int64_t ticks, const struct column *column)
{
    int scale = type_scale(column->type);
    int64_t unit = (int64_t)power_of_ten(scale), seconds = ticks / unit;

    if (type_family(column->type) == FAMILY_TIME)
        buf_printf(sql, "'%02d:%02d:%02d.%0*d'", (int)(seconds / 3600), (int)(seconds / 60 % 60),
                   (int)(seconds % 60), scale, (int)(ticks % unit));
    else if (ticks == INT64_MAX || ticks == -INT64_MAX)
        buf_printf(sql, "'%sinfinity'", ticks < 0 ? "-" : "");
    else
        buf_printf(sql, "make_%s(%lld)",
                   scale == 9 ? "timestamp_ns" : type_name(sql->arena, column->type),
                   (long long)ticks);
    buf_text(sql, "::");
    sql_type(sql, column);
}

static void write_value(struct buf *sql, struct value value, const struct column *column)
{
    if (type_is_bytes(column->type)) {
        buf_text(sql, "unhex('");
        buf_hex(sql, value.bytes);
        buf_text(sql, "')");
    } else if (type_family(column->type) == FAMILY_FLOAT) {
        buf_printf(sql, "'%.17g'::DOUBLE", value_to_double(value));
    } else if (type_is_clock(column->type)) {
        write_clock(sql, (int64_t)value.ordinal, column);
    } else if (column->type.kind == TYPE_DATE) {
        buf_printf(sql, "(DATE '1970-01-01' + %d)", (int)value.ordinal);
    } else {
        buf_byte(sql, '\'');
        buf_decimal(sql, value.ordinal, column->type.scale);
        buf_text(sql, "'::");
        sql_type(sql, column);
    }
}

/* The end of a range of strings need not be UTF-8, so they are compared as bytes. */
static const char *comparable(struct arena *arena, const struct column *column)
{
    const char *value = sql_column(arena, column);

    switch (column->type.kind) {
    case TYPE_STRING:
        return arena_printf(arena, "encode(%s)", value);
    case TYPE_UUID:
        return arena_printf(arena, "unhex(replace(%s::VARCHAR, '-', ''))", value);
    case TYPE_FLOAT:
        return arena_printf(arena, "%s::DOUBLE", value);
    default:
        return value;
    }
}

static void write_bound(struct buf *sql, const char *subject, const char *symbol,
                        struct value value, const struct column *column)
{
    if (!value_is_finite(value)) {
        buf_printf(sql, "%s IS NOT NULL", subject);
        return;
    }
    buf_printf(sql, "%s %s ", subject, symbol);
    write_value(sql, value, column);
}

/* A binary search, so that a long list costs each row little and nests no deeper than its log. */
static void write_ranges(struct buf *sql, const char *subject, const struct range *ranges,
                         size_t count, const struct column *column)
{
    size_t half = count / 2;

    if (count == 1) {
        write_bound(sql, subject, ">=", ranges->start, column);
        buf_text(sql, " AND ");
        write_bound(sql, subject, "<", ranges->end, column);
        return;
    }
    buf_text(sql, "CASE WHEN ");
    write_bound(sql, subject, "<", ranges[half].start, column);
    buf_text(sql, " THEN ");
    write_ranges(sql, subject, ranges, half, column);
    buf_text(sql, " ELSE ");
    write_ranges(sql, subject, ranges + half, count - half, column);
    buf_text(sql, " END");
}

static void write_within(struct buf *sql, const struct predicate *test)
{
    if (test->nulls)
        buf_printf(sql, "%s IS NULL OR ", sql_column(sql->arena, test->column));
    if (test->values.count)
        write_ranges(sql, comparable(sql->arena, test->column), test->values.ranges,
                     test->values.count, test->column);
    else
        buf_text(sql, "false");
}

void sql_predicate(struct buf *sql, const struct predicate *predicate)
{
    bool all = predicate->kind == PREDICATE_ALL;

    buf_byte(sql, '(');
    if (predicate->kind == PREDICATE_WITHIN) {
        write_within(sql, predicate);
    } else if (predicate->kind == PREDICATE_COMPARE) {
        buf_printf(sql, "%s(%s %s %s)", predicate->negated ? "NOT " : "",
                   sql_column(sql->arena, predicate->column),
                   comparison_symbol(predicate->comparison),
                   sql_column(sql->arena, predicate->other));
    } else {
        buf_text(sql, all ? "true" : "false");
        for (size_t i = 0; i < predicate->count; i++) {
            buf_text(sql, all ? " AND " : " OR ");
            sql_predicate(sql, &predicate->terms[i]);
        }
    }
    buf_byte(sql, ')');
}
