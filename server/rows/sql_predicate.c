#include "rows/sql_predicate.h"

#include "base/json.h"
#include "expr/matcher.h"
#include "rows/sql_names.h"

struct matches_call {
    struct buf predicate, arguments;
    json_t *cells; /* each argument's position, by its SQL */
};

/* Gives a value's position among the arguments, and adds it if it is new. */
static size_t cell_of(struct matches_call *call, const char *value)
{
    const json_t *position = json_object_get(call->cells, value);
    size_t cell = json_object_size(call->cells);

    if (position)
        return (size_t)json_integer_value(position);
    json_object_set_new_nocheck(call->cells, value, json_integer((json_int_t)cell));
    buf_printf(&call->arguments, ", %s", value);
    return cell;
}

/* The cast fixes the unit and the scale in which the worker finds the value. */
static const char *tested_value(struct arena *arena, const struct column *column)
{
    struct buf sql = {.arena = arena};

    if (type_is_nested(column->type))
        return arena_printf(arena, "CASE WHEN %s IS NOT NULL THEN true END",
                            sql_column(arena, column));
    buf_printf(&sql, "%s::", sql_column(arena, column));
    sql_type(&sql, column);
    return buf_string(&sql);
}

/* DuckDB compares the two columns, and the matcher tests the outcome. */
static void write_comparison(struct matches_call *call, const struct predicate *test)
{
    struct arena *arena = call->predicate.arena;
    struct range outcome = {{.ordinal = !test->negated}, {.ordinal = !test->negated + 1}};
    const char *value =
        arena_printf(arena, "(%s %s %s)", sql_column(arena, test->column),
                     comparison_symbol(test->comparison), sql_column(arena, test->other));

    matcher_write_test(&call->predicate, cell_of(call, value), (struct range_set){&outcome, 1},
                       false);
}

static void write_condition(struct matches_call *call, const struct predicate *predicate)
{
    struct buf *out = &call->predicate;

    if (predicate->kind == PREDICATE_WITHIN) {
        matcher_write_test(out, cell_of(call, tested_value(out->arena, predicate->column)),
                           predicate->values, predicate->nulls);
    } else if (predicate->kind == PREDICATE_COMPARE) {
        write_comparison(call, predicate);
    } else {
        matcher_write_junction(out,
                               predicate->kind == PREDICATE_ALL ? CONDITION_ALL : CONDITION_ANY,
                               predicate->count);
        for (size_t i = 0; i < predicate->count; i++)
            write_condition(call, &predicate->terms[i]);
    }
}

void sql_predicate(struct buf *sql, const struct predicate *predicate)
{
    struct arena *scratch = arena_new();
    struct matches_call call = {
        {.arena = scratch}, {.arena = scratch}, json_keep(scratch, json_object())};

    write_condition(&call, predicate);
    if (call.arguments.size == 0) {
        buf_text(sql, predicate_is_true(predicate) ? "true" : "false");
    } else {
        buf_text(sql, "matches(from_base64('");
        buf_base64(sql, buf_bytes(&call.predicate));
        buf_printf(sql, "')%s)", buf_string(&call.arguments));
    }
    arena_free(scratch);
}
