#include "expr/predicate_json.h"

#include <math.h>

static json_t *render_path(const struct column *column)
{
    json_t *path = json_array();

    for (; column->parent; column = column->parent)
        json_array_insert_new(path, 0, json_string(column->name.text));
    return path;
}

static const char *spell_double(struct arena *arena, double number)
{
    if (isnan(number))
        return "NaN";
    if (isinf(number))
        return number < 0 ? "-Infinity" : "Infinity";
    return double_text(arena, number);
}

static json_t *render_bound(struct arena *arena, struct value value, struct type type)
{
    struct buf text = {.arena = arena};

    if (!value_is_finite(value))
        return json_null();
    if (type_is_bytes(type))
        buf_hex(&text, value.bytes);
    else if (type_family(type) == FAMILY_FLOAT)
        buf_text(&text, spell_double(arena, value_to_double(value)));
    else
        buf_integer(&text, value.ordinal);
    return json_string(buf_string(&text));
}

static json_t *render_test(struct arena *arena, const struct predicate *test)
{
    json_t *ranges = json_array();

    for (size_t i = 0; i < test->values.count; i++) {
        json_t *start = render_bound(arena, test->values.ranges[i].start, test->column->type);
        json_t *end = render_bound(arena, test->values.ranges[i].end, test->column->type);

        json_array_append_new(ranges, json_pack("[o, o]", start, end));
    }
    return json_pack("{s:o, s:o, s:b}", "column", render_path(test->column), "ranges", ranges,
                     "nulls", test->nulls);
}

json_t *predicate_to_json(struct arena *arena, const struct predicate *predicate)
{
    if (predicate->kind == PREDICATE_WITHIN)
        return render_test(arena, predicate);
    if (predicate->kind == PREDICATE_COMPARE)
        return json_pack("{s:o, s:s, s:o, s:b}", "column", render_path(predicate->column), "op",
                         comparison_symbol(predicate->comparison), "other",
                         render_path(predicate->other), "negated", predicate->negated);

    json_t *terms = json_array();
    for (size_t i = 0; i < predicate->count; i++)
        json_array_append_new(terms, predicate_to_json(arena, &predicate->terms[i]));
    return json_pack("{s:o}", predicate->kind == PREDICATE_ALL ? "all" : "any", terms);
}
