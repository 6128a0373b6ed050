#include "expr/predicate_json.h"

#include <math.h>

static json_t *render_path(const struct column *column)
{
    json_t *path = json_array();

    for (; column->parent; column = column->parent)
        json_array_insert_new(path, 0, json_string(column->name.text));
    return path;
}

static json_t *render_bound(struct arena *arena, struct value value, struct type type)
{
    struct buf text = {.arena = arena};

    if (!value_is_finite(value))
        return json_null();
    if (type_is_bytes(type)) {
        buf_hex(&text, value.bytes);
    } else if (type_family(type) == FAMILY_FLOAT) {
        double number = value_to_double(value);

        buf_text(&text, isnan(number)    ? "NaN"
                        : !isinf(number) ? double_text(arena, number)
                        : number < 0     ? "-Infinity"
                                         : "Infinity");
    } else {
        buf_integer(&text, value.ordinal);
    }
    return json_string(buf_string(&text));
}

json_t *predicate_to_json(struct arena *arena, const struct predicate *predicate)
{
    const struct column *column = predicate->column;

    if (predicate->kind == PREDICATE_COMPARE)
        return json_pack("{s:o, s:s, s:o, s:b}", "column", render_path(column), "op",
                         comparison_symbol(predicate->comparison), "other",
                         render_path(predicate->other), "negated", predicate->negated);

    json_t *items = json_array();
    if (predicate->kind != PREDICATE_WITHIN) {
        for (size_t i = 0; i < predicate->count; i++)
            json_array_append_new(items, predicate_to_json(arena, &predicate->terms[i]));
        return json_pack("{s:o}", predicate->kind == PREDICATE_ALL ? "all" : "any", items);
    }
    for (size_t i = 0; i < predicate->values.count; i++) {
        struct range range = predicate->values.ranges[i];

        json_array_append_new(items,
                              json_pack("[o, o]", render_bound(arena, range.start, column->type),
                                        render_bound(arena, range.end, column->type)));
    }
    return json_pack("{s:o, s:o, s:b}", "column", render_path(column), "ranges", items, "nulls",
                     predicate->nulls);
}
