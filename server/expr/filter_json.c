/* The JSON form of filters, for programs that would rather not quote. */
#include "expr/filter.h"

#include <string.h>

#include "base/json.h"

/* A longer path would leave an error no room for its cause. */
enum { SHOWN_DEPTH = 16 };

struct reader {
    struct arena *arena;
    const struct column *schema;
    int terms;
    size_t values;
    struct error *err;
};

static bool read_filter(struct reader *r, json_t *json, int depth, struct filter *filter);

/* A name is taken as it stands, dots and all. A path into structs is an array of names. */
static bool read_column(const struct reader *r, const json_t *json, struct operand *operand)
{
    *operand = (struct operand){OPERAND_COLUMN, r->schema};
    for (size_t i = 0; i < MAX(json_array_size(json), 1); i++) {
        const char *name = json_string_value(json_is_array(json) ? json_array_get(json, i) : json);

        if (!name)
            return fail(r->err, ERR_INVALID_FILTER,
                        "\"column\" must be a name or an array of names");
        if (!filter_descend(r->arena, &operand->column, name, r->err))
            return false;
    }
    return true;
}

static bool read_value(const struct reader *r, const json_t *json, struct operand *operand)
{
    *operand = (struct operand){.kind = OPERAND_LITERAL};
    return literal_from_json(r->arena, json, &operand->literal) ||
           fail(r->err, ERR_INVALID_FILTER,
                "a value must be a string, a number, a boolean, null or {\"hex\": \"...\"}");
}

static bool read_junction(struct reader *r, json_t *json, int depth, struct filter *filter)
{
    const char *op;
    json_t *args;

    if (!json_read(json, MEMBERS({"op", .string = &op}, {"args", .array = &args, .required = true}),
                   r->err))
        return false;
    if (filter->kind == FILTER_NOT && json_array_size(args) != 1)
        return fail(r->err, ERR_INVALID_FILTER, "\"not\" takes one filter in \"args\"");
    for (size_t i = 0; i < json_array_size(args); i++)
        if (!read_filter(r, json_array_get(args, i), depth + 1,
                         ARENA_PUSH(r->arena, filter->terms, filter->term_count)))
            return depth <= SHOWN_DEPTH && fail_within(r->err, "args[%zu]", i);
    return true;
}

static bool read_null_test(const struct reader *r, json_t *json, struct filter *filter)
{
    const char *op;
    json_t *column;

    *filter = (struct filter){.kind = FILTER_IS_NULL};
    if (!json_read(json,
                   MEMBERS({"op", .string = &op}, {"column", .any = &column, .required = true}),
                   r->err) ||
        !read_column(r, column, &filter->subject))
        return false;
    if (strcmp(op, "is_not_null") == 0)
        *filter = filter_not(r->arena, *filter);
    return true;
}

static bool read_list_test(struct reader *r, json_t *json, struct filter *filter)
{
    const char *op;
    json_t *column, *values;

    *filter = (struct filter){FILTER_COMPARE, .comparison = COMPARE_EQUAL};
    if (!json_read(json,
                   MEMBERS({"op", .string = &op}, {"column", .any = &column, .required = true},
                           {"values", .array = &values, .required = true}),
                   r->err) ||
        !read_column(r, column, &filter->subject))
        return false;
    r->values += json_array_size(values);
    if (r->values > FILTER_MAX_VALUES)
        return fail(r->err, ERR_INVALID_FILTER, "a filter has at most %d values",
                    FILTER_MAX_VALUES);
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!read_value(r, json_array_get(values, i),
                        ARENA_PUSH(r->arena, filter->objects, filter->object_count)))
            return false;
    if (strcmp(op, "in") == 0)
        return true;
    if (filter->object_count != 2)
        return fail(r->err, ERR_INVALID_FILTER, "\"between\" takes two \"values\"");
    *filter = filter_between(r->arena, filter->subject, filter->objects[0], filter->objects[1]);
    return true;
}

static bool read_comparison(const struct reader *r, json_t *json, struct filter *filter)
{
    struct operand subject, object;
    json_t *column, *value;
    const char *op;

    if (!json_read(json,
                   MEMBERS({"op", .string = &op, .required = true},
                           {"column", .any = &column, .required = true}, {"value", .any = &value}),
                   r->err))
        return false;
    if (!(value = json_object_get(json, "value"))) /* null is a value here */
        return fail(r->err, ERR_INVALID_FILTER, "\"value\" is required");
    if (!read_column(r, column, &subject) || !read_value(r, value, &object))
        return false;
    if (strcmp(op, "like") == 0)
        return filter_like(r->arena, subject, object, filter, r->err);
    if (strcmp(op, "starts_with") == 0) {
        *filter = filter_compare(r->arena, subject, COMPARE_PREFIX, object);
        return true;
    }
    return filter_of_symbol(r->arena, op, subject, object, filter) ||
           fail(r->err, ERR_INVALID_FILTER,
                "unknown op \"%.40s\"; use and, or, not, =, <>, <, <=, >, >=, in, between, "
                "is_null, is_not_null, like or starts_with",
                op);
}

static bool op_is(const json_t *json, const char *name)
{
    const char *op = json_string_value(json_object_get(json, "op"));

    return op && strcmp(op, name) == 0;
}

static bool read_filter(struct reader *r, json_t *json, int depth, struct filter *filter)
{
    static const char *const junctions[] = {
        [FILTER_AND] = "and", [FILTER_OR] = "or", [FILTER_NOT] = "not"};

    if (depth > FILTER_MAX_DEPTH || ++r->terms > FILTER_MAX_TERMS)
        return fail(r->err, ERR_INVALID_FILTER,
                    "a filter nests at most %d deep and has at most %d conditions",
                    FILTER_MAX_DEPTH, FILTER_MAX_TERMS);
    for (enum filter_kind kind = 0; kind < COUNT_OF(junctions); kind++) {
        if (op_is(json, junctions[kind])) {
            *filter = (struct filter){.kind = kind};
            return read_junction(r, json, depth, filter);
        }
    }
    if (op_is(json, "is_null") || op_is(json, "is_not_null"))
        return read_null_test(r, json, filter);
    if (op_is(json, "in") || op_is(json, "between"))
        return read_list_test(r, json, filter);
    return read_comparison(r, json, filter);
}

bool filter_from_json(struct arena *arena, const struct column *schema, json_t *json,
                      struct filter *filter, struct error *err)
{
    if (json_is_string(json))
        return filter_parse(arena, schema, json_string_value(json), DIALECT_QUERY, filter, err);
    if (read_filter(&(struct reader){arena, schema, .err = err}, json, 1, filter))
        return true;
    err->code = ERR_INVALID_FILTER;
    return false;
}
