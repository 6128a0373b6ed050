/* The JSON form of filters, for programs that would rather not quote. */
#include "expr/filter.h"

#include <string.h>

#include "base/json_exact.h"

/* A longer path would leave an error no room for its cause. */
enum { SHOWN_DEPTH = 16 };

struct reader {
    struct arena *arena;
    const struct column *schema;
    int depth, terms;
    size_t values;
    struct error *err;
};

static bool read_filter(struct reader *r, json_t *json, struct filter *filter);

static bool is(const char *op, const char *name)
{
    return strcasecmp(op, name) == 0;
}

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

static bool read_junction(struct reader *r, json_t *json, const char *op, struct filter *filter)
{
    json_t *args;

    *filter = (struct filter){.kind = is(op, "and")  ? FILTER_AND
                                      : is(op, "or") ? FILTER_OR
                                                     : FILTER_NOT};
    if (!json_read(json, MEMBERS({"op", .string = &op}, {"args", .array = &args, .required = true}),
                   r->err))
        return false;
    if (filter->kind == FILTER_NOT && json_array_size(args) != 1)
        return fail(r->err, ERR_INVALID_FILTER, "\"not\" takes one filter in \"args\"");
    for (size_t i = 0; i < json_array_size(args); i++)
        if (!read_filter(r, json_array_get(args, i),
                         ARENA_PUSH(r->arena, filter->terms, filter->term_count)))
            return r->depth <= SHOWN_DEPTH && fail_within(r->err, "args[%zu]", i);
    return true;
}

static bool read_null_test(struct reader *r, json_t *json, const char *op, struct filter *filter)
{
    json_t *column;

    *filter = (struct filter){.kind = FILTER_IS_NULL};
    if (!json_read(json,
                   MEMBERS({"op", .string = &op}, {"column", .any = &column, .required = true}),
                   r->err) ||
        !read_column(r, column, &filter->subject))
        return false;
    if (is(op, "is_not_null"))
        *filter = filter_not(r->arena, *filter);
    return true;
}

static bool read_list_test(struct reader *r, json_t *json, const char *op, struct filter *filter)
{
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
        return fail(r->err, ERR_TOO_LARGE, "a filter has at most %d values", FILTER_MAX_VALUES);
    for (size_t i = 0; i < json_array_size(values); i++)
        if (!read_value(r, json_array_get(values, i),
                        ARENA_PUSH(r->arena, filter->objects, filter->object_count)))
            return false;
    if (is(op, "in"))
        return true;
    if (filter->object_count != 2)
        return fail(r->err, ERR_INVALID_FILTER, "\"between\" takes two \"values\"");
    *filter = filter_between(r->arena, filter->subject, filter->objects[0], filter->objects[1]);
    return true;
}

static bool read_comparison(struct reader *r, json_t *json, const char *op, struct filter *filter)
{
    json_t *column, *value = json_object_get(json, "value"); /* null is a value here */
    struct operand subject, object;

    if (!json_read(json,
                   MEMBERS({"op", .string = &op}, {"column", .any = &column, .required = true},
                           {"value", .any = &value, .required = !value}),
                   r->err) ||
        !read_column(r, column, &subject) || !read_value(r, value, &object))
        return false;
    if (is(op, "like"))
        return filter_like(r->arena, subject, object, filter, r->err);
    if (!filter_of_symbol(r->arena, op, subject, object, filter))
        *filter = filter_compare(r->arena, subject, COMPARE_PREFIX, object);
    return true;
}

static const struct {
    const char *name;
    bool (*read)(struct reader *r, json_t *json, const char *op, struct filter *filter);
} ops[] = {
    {"and", read_junction},           {"or", read_junction},
    {"not", read_junction},           {"is_null", read_null_test},
    {"is_not_null", read_null_test},  {"in", read_list_test},
    {"between", read_list_test},      {"=", read_comparison},
    {"==", read_comparison},          {"<>", read_comparison},
    {"!=", read_comparison},          {"<", read_comparison},
    {"<=", read_comparison},          {">", read_comparison},
    {">=", read_comparison},          {"like", read_comparison},
    {"starts_with", read_comparison},
};

static bool read_op(struct reader *r, json_t *json, struct filter *filter)
{
    const char *op = json_string_value(json_object_get(json, "op"));
    struct buf known = {.arena = r->arena};

    if (!op)
        return fail(r->err, ERR_INVALID_FILTER, "expected a JSON object with an \"op\"");
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (is(op, ops[i].name))
            return ops[i].read(r, json, op, filter);
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        buf_printf(&known, " %s", ops[i].name);
    return fail(r->err, ERR_INVALID_FILTER, "unknown op \"%.40s\" (known:%s)", op,
                buf_string(&known));
}

static bool read_filter(struct reader *r, json_t *json, struct filter *filter)
{
    bool ok = (++r->depth <= FILTER_MAX_DEPTH && ++r->terms <= FILTER_MAX_TERMS)
                  ? read_op(r, json, filter)
                  : fail(r->err, ERR_TOO_LARGE,
                         "a filter nests at most %d deep and has at most %d conditions",
                         FILTER_MAX_DEPTH, FILTER_MAX_TERMS);

    r->depth--;
    return ok;
}

bool filter_from_json(struct arena *arena, const struct column *schema, json_t *json,
                      struct filter *filter, struct error *err)
{
    if (!json_exact_check_no_nul(json, err))
        return false;
    if (json_is_string(json))
        return filter_parse(arena, schema, json_string_value(json), DIALECT_QUERY, filter, err);
    if (read_filter(&(struct reader){arena, schema, .err = err}, json, filter))
        return true;
    if (err->code != ERR_TOO_LARGE)
        err->code = ERR_INVALID_FILTER;
    return false;
}
