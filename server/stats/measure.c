#include "stats/measure.h"

#include <string.h>

#include "base/metrics.h"
#include "stats/stats.h"

/*
 * The worker answers with one line of cells. The first two count all rows, and those that do not
 * match. Each column then has four: its counts of values and of NaNs, its minimum and its maximum.
 */
#define SEPARATOR ","
#define UNKNOWN "?"

static bool has_statistics(const struct column *column)
{
    return !type_is_nested(column->type) && column_is_unrepeated(column);
}

/* Wraps the SQL for a bound, so that read_bound can take its text without rounding. */
static const char *exact_text(struct arena *arena, const char *bound, struct type type)
{
    if (type.kind == TYPE_STRING || type.kind == TYPE_BINARY)
        return arena_printf(arena, "left(hex(%s), %d)", bound, 2 * (STATS_BOUND_BYTES + 1));
    if (type.kind == TYPE_DATE)
        return arena_printf(arena, "(%s - DATE '1970-01-01')", bound);
    if (type_has_time_of_day(type))
        return arena_printf(arena, "epoch_%s(%s)", type_scale(type) == 9 ? "ns" : "us", bound);
    return bound;
}

static void select_bound(struct buf *sql, const char *aggregate, const char *value,
                         struct type type)
{
    const char *bound = arena_printf(sql->arena, "%s(%s)", aggregate, value);

    buf_printf(sql, ", coalesce(%s::VARCHAR, '" UNKNOWN "')", exact_text(sql->arena, bound, type));
}

static void select_column(struct buf *sql, const struct column *column)
{
    struct arena *arena = sql->arena;
    const char *value = sql_column(arena, column);
    bool is_float = type_family(column->type) == FAMILY_FLOAT;

    buf_printf(sql, ", count(%s)", value);
    if (is_float) {
        buf_printf(sql, ", count(nullif(isnan(%s), false))", value);
        value = arena_printf(arena, "CASE WHEN NOT isnan(%s) THEN %s::DOUBLE END", value, value);
    } else {
        buf_text(sql, ", 0");
    }
    select_bound(sql, "min", value, column->type);
    select_bound(sql, "max", value, column->type);
}

static const char *measuring_sql(struct arena *arena, const struct input *input,
                                 const struct predicate *predicate)
{
    struct buf sql = {.arena = arena};

    /* One aggregate with a FILTER would slow all of them down. */
    buf_text(&sql, "SELECT concat_ws('" SEPARATOR "', count(*), count(CASE WHEN ");
    sql_predicate(&sql, predicate);
    buf_text(&sql, " IS NOT TRUE THEN 1 END)");
    for (const struct column *c = input->schema; (c = column_next(c));)
        if (has_statistics(c))
            select_column(&sql, c);
    for (size_t i = 0; i < input->schema->count; i++)
        if (type_is_nested(input->schema->children[i].type)) /* only so that they are decoded */
            buf_printf(&sql, ", bit_xor(hash(%s))", sql_column(arena, &input->schema->children[i]));
    buf_byte(&sql, ')');
    sql_from_columns(&sql, input);
    return buf_string(&sql);
}

static bool read_count(char **cells, int64_t *count)
{
    const char *cell = strsep(cells, SEPARATOR);

    return cell && integer_parse(cell, 0, INT64_MAX, count);
}

static bool read_bound(struct arena *arena, char **cells, struct type type, struct value *bound)
{
    struct literal literal = {LITERAL_STRING, strsep(cells, SEPARATOR)};
    struct error ignored;
    struct range equal;

    if (type.kind == TYPE_STRING || type.kind == TYPE_BINARY) {
        literal.kind = LITERAL_HEX;
        type.kind = TYPE_BINARY;
    } else if (type.kind == TYPE_DATE || type_has_time_of_day(type)) {
        type.kind = TYPE_INT64;
    }
    if (!literal.text || !literal_locate(arena, literal, type, &equal, &ignored))
        return false;
    *bound = equal.start;
    return true;
}

static bool read_column(struct buf *packed, char **cells, const struct column *column, int64_t rows)
{
    struct column_stats stats = {0};
    int64_t values, nans;

    if (!read_count(cells, &values) || !read_count(cells, &nans))
        return false;

    bool has_min = read_bound(packed->arena, cells, column->type, &stats.min);
    bool has_max = read_bound(packed->arena, cells, column->type, &stats.max);
    if (values < rows)
        stats.flags |= STATS_NULLS;
    if (values > nans)
        stats.flags |= STATS_VALUES;
    if (nans > 0)
        stats.flags |= STATS_NANS;
    if (has_min && has_max)
        stats.flags |= STATS_BOUNDED;
    stats_add(packed, column, stats);
    return true;
}

static bool read_answer(struct arena *arena, char *cells, const struct column *schema,
                        struct measurement *measurement)
{
    struct buf packed = {.arena = arena};

    if (!read_count(&cells, &measurement->rows) || !read_count(&cells, &measurement->outside))
        return false;
    for (const struct column *c = schema; (c = column_next(c));)
        if (has_statistics(c) && !read_column(&packed, &cells, c, measurement->rows))
            return false;
    measurement->stats = buf_bytes(&packed);
    return true;
}

bool stats_measure(struct worker *worker, struct arena *arena, const struct input *input,
                   const struct predicate *predicate, struct measurement *measurement,
                   struct error *err)
{
    const char *answer;

    if (!worker_run(worker, arena, measuring_sql(arena, input, predicate), &answer, err))
        return false;
    counter_add(COUNTER_FILES_SCANNED, 1);
    if (!read_answer(arena, arena_strdup(arena, answer), input->schema, measurement))
        return fail(err, ERR_WORKER_FAILED, "the worker's answer makes no sense");
    return true;
}
