/* Gives a filter its meaning: types the literals, fills in the caller, and pushes NOT down. */
#include "expr/predicate.h"

#include <string.h>

struct binder {
    struct arena *arena;
    const struct bindings *bindings;
    struct error *err;
};

/* The constants that one side of a comparison stands for, placed among a type's values. */
struct constants {
    struct range_set places; /* not normalized */
    bool unknown;            /* one is NULL, missing or, for an attribute, of another type */
};

static bool blame(const struct binder *b, const struct operand *operand)
{
    return operand->position ? fail_within(b->err, "position %zu", operand->position) : false;
}

static bool refuse(const struct binder *b, const struct operand *operand, const char *why)
{
    error_set(b->err, ERR_INVALID_FILTER, "%s", why);
    return blame(b, operand);
}

static bool add_literal(const struct binder *b, struct literal literal, struct type type,
                        struct constants *constants, struct error *err)
{
    struct range place;

    if (literal.kind == LITERAL_NULL) {
        constants->unknown = true;
        return true;
    }
    if (!literal_locate(b->arena, literal, type, &place, err))
        return false;
    range_set_add(b->arena, &constants->places, place);
    return true;
}

static const json_t *find_attribute(const struct binder *b, const char *name)
{
    const char *key = text_fold(b->arena, name), *candidate;
    const json_t *value;

    json_object_foreach ((json_t *)b->bindings->attributes, candidate, value)
        if (strcmp(text_fold(b->arena, candidate), key) == 0)
            return value;
    return json_null();
}

/* What a caller brings is never an error: a value that does not fit admits nothing. */
static void add_callers(const struct binder *b, const json_t *value, struct type type,
                        struct constants *constants)
{
    struct literal literal;
    struct error ignored;

    if (json_is_array(value)) {
        for (size_t i = 0; i < json_array_size(value); i++)
            add_callers(b, json_array_get(value, i), type, constants);
    } else if (!literal_from_json(b->arena, value, &literal) ||
               !add_literal(b, literal, type, constants, &ignored)) {
        constants->unknown = true;
    }
}

static bool add_operand(const struct binder *b, const struct operand *operand, struct type type,
                        struct constants *constants)
{
    const struct literal principal = {LITERAL_STRING, b->bindings->principal};
    struct error ignored;

    switch (operand->kind) {
    case OPERAND_COLUMN:
        return refuse(b, operand, "a column can be compared only with one value or one column");
    case OPERAND_LITERAL:
        return add_literal(b, operand->literal, type, constants, b->err) || blame(b, operand);
    case OPERAND_ATTRIBUTE:
        add_callers(b, find_attribute(b, operand->literal.text), type, constants);
        return true;
    case OPERAND_PRINCIPAL:
        if (!type_is_bytes(type))
            return refuse(b, operand, "current_principal is a string");
        constants->unknown |= !add_literal(b, principal, type, constants, &ignored);
        return true;
    }
    return true;
}

static struct range satisfying(struct arena *arena, enum comparison comparison, struct range equal)
{
    switch (comparison) {
    case COMPARE_LESS:
        return (struct range){VALUE_BOTTOM, equal.start};
    case COMPARE_LESS_EQUAL:
        return (struct range){VALUE_BOTTOM, equal.end};
    case COMPARE_GREATER:
        return (struct range){equal.end, VALUE_TOP};
    case COMPARE_GREATER_EQUAL:
        return (struct range){equal.start, VALUE_TOP};
    case COMPARE_PREFIX:
        return (struct range){equal.start, value_after_prefix(arena, equal.start.bytes)};
    default:
        return equal;
    }
}

static struct range nearest_float(struct range place)
{
    struct value rounded = value_of_double((float)value_to_double(place.start));

    return (struct range){rounded, {.ordinal = rounded.ordinal + 1}};
}

/* The values of `type` for which the comparison is true or, if `negated`, false. */
static bool bind_values(const struct binder *b, const struct filter *filter, struct type type,
                        bool negated, bool round_to_float, struct range_set *values)
{
    struct constants constants = {0};

    if (filter->comparison == COMPARE_PREFIX && type.kind != TYPE_STRING &&
        type.kind != TYPE_BINARY)
        return refuse(b, &filter->subject, "only a string has a prefix");
    for (size_t i = 0; i < filter->object_count; i++)
        if (!add_operand(b, &filter->objects[i], type, &constants))
            return false;

    *values = constants.places;
    for (size_t i = 0; i < values->count; i++) {
        struct range place = round_to_float ? nearest_float(values->ranges[i]) : values->ranges[i];

        values->ranges[i] = satisfying(b->arena, filter->comparison, place);
    }
    range_set_normalize(values, type);
    if (negated)
        *values =
            constants.unknown ? (struct range_set){0} : range_set_complement(b->arena, *values);
    return true;
}

static bool bind_column_test(const struct binder *b, const struct filter *filter, bool negated,
                             struct predicate *predicate)
{
    const struct column *column = filter->subject.column;
    size_t count = column->type.kind == TYPE_FLOAT && b->bindings->either_float ? 2 : 1;
    struct predicate readings[2];

    if (type_is_nested(column->type))
        return refuse(b, &filter->subject, "a struct, list or map takes only IS [NOT] NULL");
    for (size_t i = 0; i < count; i++) {
        readings[i] = (struct predicate){PREDICATE_WITHIN, .column = column};
        if (!bind_values(b, filter, column->type, negated, i == 1, &readings[i].values))
            return fail_within(b->err, "column \"%s\"", column_path(b->arena, column));
    }
    *predicate = predicate_join(b->arena, PREDICATE_ANY, readings, count);
    return true;
}

static bool bind_two_columns(const struct binder *b, const struct filter *filter, bool negated,
                             struct predicate *predicate)
{
    const struct column *left = filter->subject.column, *right = filter->objects[0].column;

    if (type_is_nested(left->type) ||
        !(type_equal(left->type, right->type) || type_widens(left->type, right->type) ||
          type_widens(right->type, left->type)))
        return refuse(b, &filter->objects[0], "these columns' types cannot be compared");
    *predicate = (struct predicate){PREDICATE_COMPARE, .column = left, .other = right,
                                    .comparison = filter->comparison, .negated = negated};
    return true;
}

/* With no column in a comparison, its first literal decides the type. */
static struct type constant_type(const struct filter *filter)
{
    const struct operand *first = &filter->subject;

    if (first->kind != OPERAND_LITERAL || first->literal.kind == LITERAL_NULL)
        first = &filter->objects[0];
    if (first->literal.kind == LITERAL_NUMBER)
        return (struct type){TYPE_DECIMAL, DECIMAL_MAX_DIGITS, 9};
    return (struct type){.kind =
                             first->literal.kind == LITERAL_BOOLEAN ? TYPE_BOOLEAN : TYPE_STRING};
}

static bool bind_constant_test(const struct binder *b, const struct filter *filter, bool negated,
                               struct predicate *predicate)
{
    struct type type = constant_type(filter);
    struct constants subject = {0};
    struct range_set values = {0};
    size_t matches = 0;

    if (!add_operand(b, &filter->subject, type, &subject) ||
        !bind_values(b, filter, type, negated, false, &values))
        return false;
    for (size_t i = 0; i < subject.places.count; i++)
        matches += range_set_covers(values, subject.places.ranges[i]);

    bool holds = negated ? !subject.unknown && matches == subject.places.count : matches > 0;
    *predicate = holds ? PREDICATE_TRUE : PREDICATE_FALSE;
    return true;
}

static bool bind_null_test(const struct binder *b, const struct filter *filter, bool negated,
                           struct predicate *predicate)
{
    if (filter->subject.kind != OPERAND_COLUMN)
        return refuse(b, &filter->subject, "IS NULL takes a column");
    *predicate =
        (struct predicate){PREDICATE_WITHIN, .column = filter->subject.column, .nulls = !negated};
    if (negated)
        range_set_add(b->arena, &predicate->values, RANGE_ALL);
    return true;
}

static bool bind_filter(const struct binder *b, struct arena *home, const struct filter *filter,
                        bool negated, struct predicate *predicate);

/* Each level of a filter copies the lists below it, so only its outcome goes to `home`. */
static bool bind_junction(const struct binder *b, struct arena *home, const struct filter *filter,
                          bool negated, struct predicate *predicate)
{
    enum predicate_kind kind =
        (filter->kind == FILTER_AND) != negated ? PREDICATE_ALL : PREDICATE_ANY;
    struct arena *scratch = arena_new();
    struct predicate *terms = ARENA_ARRAY(scratch, struct predicate, filter->term_count);
    bool ok = true;

    for (size_t i = 0; ok && i < filter->term_count; i++)
        ok = bind_filter(b, scratch, &filter->terms[i], negated, &terms[i]);
    if (ok)
        *predicate = predicate_copy(home, predicate_join(scratch, kind, terms, filter->term_count));
    arena_free(scratch);
    return ok;
}

static bool bind_filter(const struct binder *b, struct arena *home, const struct filter *filter,
                        bool negated, struct predicate *predicate)
{
    if (filter->kind == FILTER_NOT)
        return bind_filter(b, home, filter->terms, !negated, predicate);
    if (filter->kind == FILTER_IS_NULL)
        return bind_null_test(b, filter, negated, predicate);
    if (filter->kind == FILTER_COMPARE) {
        if (filter->subject.kind != OPERAND_COLUMN)
            return bind_constant_test(b, filter, negated, predicate);
        if (filter->object_count == 1 && filter->objects[0].kind == OPERAND_COLUMN)
            return bind_two_columns(b, filter, negated, predicate);
        return bind_column_test(b, filter, negated, predicate);
    }
    return bind_junction(b, home, filter, negated, predicate);
}

bool predicate_bind(struct arena *arena, const struct filter *filter,
                    const struct bindings *bindings, struct predicate *predicate, struct error *err)
{
    return bind_filter(&(struct binder){arena, bindings, err}, arena, filter, false, predicate);
}

bool predicate_narrow(struct arena *arena, const struct column *schema, json_t *filter,
                      bool either_float, struct predicate *rows, struct error *err)
{
    const struct bindings bindings = {.either_float = either_float};
    struct predicate terms[] = {*rows, PREDICATE_TRUE};
    struct filter tree;

    if (filter && (!filter_from_json(arena, schema, filter, &tree, err) ||
                   !predicate_bind(arena, &tree, &bindings, &terms[1], err)))
        return fail_within(err, "filter");
    *rows = predicate_join(arena, PREDICATE_ALL, terms, COUNT_OF(terms));
    return true;
}
