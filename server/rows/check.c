#include "rows/check.h"

#include <inttypes.h>
#include <string.h>

struct rule {
    const struct column *column;
    const char *complaint;
};

/* A value within a row. `open` and `close` turn a condition on it into one on the row. */
struct place {
    const char *value, *open, *close;
};

struct checker {
    struct buf sql;
    void (*check)(struct checker *c, struct place at, const struct field *field,
                  const struct column *column);
    struct rule *rules;
    size_t count;
};

static void forbid(struct checker *c, struct place at, const struct column *column,
                   const char *condition, const char *complaint)
{
    *ARENA_PUSH(c->sql.arena, c->rules, c->count) = (struct rule){column, complaint};
    buf_printf(&c->sql, " WHEN bool_or(%s%s%s) THEN %zu", at.open, condition, at.close, c->count);
}

static void check_clock(struct checker *c, struct place at, const struct field *field,
                        const struct column *column)
{
    struct arena *arena = c->sql.arena;
    bool int96 = field->form == FORM_INT96;
    int from = type_scale(field->type), to = type_scale(column->type);
    const char *nanos = int96       ? sql_int96_nanos(arena, at.value)
                        : from == 9 ? arena_printf(arena, "epoch_ns(%s)", at.value)
                                    : arena_printf(arena, "epoch_us(%s)::HUGEINT * 1000", at.value);

    if (field->legacy_before)
        forbid(c, at, column,
               arena_printf(arena, "%s < %" PRId64 "::HUGEINT * 1000000000", nanos,
                            field->legacy_before),
               "has old timestamps in Spark's legacy calendar, which only Spark reads rightly;"
               " write the file again with spark.sql.parquet.datetimeRebaseModeInWrite and"
               " int96RebaseModeInWrite set to CORRECTED");
    if (to == 6 && int96)
        forbid(c, at, column, arena_printf(arena, "%s // 1000 >= 9223372036854775807", nanos),
               "has an INT96 timestamp that is out of range: microseconds count only up to the"
               " year 294247");
    if (to == 6 && (int96 || from == 9))
        forbid(c, at, column, arena_printf(arena, "%s %% 1000 <> 0", nanos),
               "has nanoseconds, which only a type ending in _ns keeps");
    if (to == 9 && from == 6 && column->type.kind != TYPE_TIME_NS)
        forbid(c, at, column, arena_printf(arena, "abs(%s) >= 9223372036854775807", nanos),
               "has a time outside the years 1678 to 2262, which nanoseconds cannot count");
}

static void check_children(struct checker *c, struct place at, const struct field *field,
                           const struct column *column)
{
    struct arena *arena = c->sql.arena;
    enum type_kind kind = column->type.kind;
    struct place within = {at.value, NULL, arena_printf(arena, ")%s", at.close)};

    if (kind == TYPE_STRUCT) {
        within.open = arena_printf(arena, "%s(%s IS NOT NULL AND ", at.open, at.value);
    } else {
        within.value = arena_printf(arena, "item%d", column->id);
        within.open =
            arena_printf(arena, "%slist_bool_or(list_transform(%s(%s), lambda %s: ", at.open,
                         kind == TYPE_MAP ? "map_entries" : "", at.value, within.value);
        within.close = arena_printf(arena, ")%s", within.close);
    }
    for (size_t i = 0; i < column->count; i++) {
        const struct field *child = mapping_child(field, &column->children[i]);
        struct place inner = within;

        if (child && kind != TYPE_LIST)
            inner.value = sql_member(arena, within.value, (size_t)(child - field->children));
        if (child)
            c->check(c, inner, child, &column->children[i]);
    }
}

static void check_field(struct checker *c, struct place at, const struct field *field,
                        const struct column *column)
{
    struct arena *arena = c->sql.arena;

    if (field->nullable && !column->nullable)
        forbid(c, at, column, arena_printf(arena, "%s IS NULL", at.value),
               "is not nullable, but the file has nulls in it");
    if (field->form == FORM_NULL)
        forbid(c, at, column, arena_printf(arena, "%s IS NOT NULL", at.value),
               "has values of another type in the file");
    else if (type_is_nested(column->type))
        check_children(c, at, field, column);
    else if (type_is_clock(column->type))
        check_clock(c, at, field, column);
    else if (field->type.kind == TYPE_BINARY && column->type.kind == TYPE_STRING)
        forbid(c, at, column,
               arena_printf(arena, "encode(decode(%s, 'ignore')) <> %s", at.value, at.value),
               "is a string, but the file has bytes in it that are not UTF-8");
}

static void check_raw_int96(struct checker *c, struct place at, const struct field *field,
                            const struct column *column)
{
    if (field->form == FORM_INT96)
        forbid(c, at, column, arena_printf(c->sql.arena, "%s[12:12] >= unhex('80')", at.value),
               "has an INT96 timestamp that is out of range: INT96 begins in 4713 BC, and Spark's"
               " overflows after the year 287564; write timestamps as INT64, in Spark by setting"
               " spark.sql.parquet.outputTimestampType to TIMESTAMP_MICROS");
    else if (field->count > 0)
        check_children(c, at, field, column);
}

static bool run_checker(struct worker *worker, struct checker c, const struct input *input,
                        struct error *err)
{
    const struct source *source = input->sources;
    struct arena *arena = c.sql.arena;
    const char *cell;
    int64_t broken;

    buf_text(&c.sql, "SELECT CASE");
    for (size_t i = 0; i < input->schema->count; i++) {
        const struct column *column = &input->schema->children[i];
        const struct field *field = mapping_child(source->mapping, column);

        if (field)
            c.check(&c,
                    (struct place){arena_printf(arena, "f%td", field - source->mapping->children),
                                   "", ""},
                    field, column);
    }
    if (c.count == 0)
        return true;
    buf_text(&c.sql, " ELSE 0 END");
    sql_from_fields(&c.sql, source);
    if (!worker_run(worker, arena, buf_string(&c.sql), &cell, err))
        return false;
    if (!integer_parse(cell, 0, (int64_t)c.count, &broken))
        return fail(err, ERR_WORKER_FAILED, "the worker's answer makes no sense");
    return broken == 0 ||
           fail(err, ERR_SCHEMA_MISMATCH, "the column \"%s\" %s",
                column_path(arena, c.rules[broken - 1].column), c.rules[broken - 1].complaint);
}

bool rows_check(struct worker *worker, struct arena *arena, const struct input *input,
                struct error *err)
{
    return run_checker(worker, (struct checker){{arena}, check_field}, input, err);
}

bool rows_check_int96(struct worker *worker, struct arena *arena, const struct input *input,
                      struct error *err)
{
    return run_checker(worker, (struct checker){{arena}, check_raw_int96}, input, err);
}
