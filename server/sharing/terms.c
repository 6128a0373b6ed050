#include "sharing/terms.h"

#include <string.h>

/* What Delta lacks is given the type that Spark reads it from Parquet as. */
static const char *const type_names[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = "boolean",
    [TYPE_INT8] = "byte",
    [TYPE_INT16] = "short",
    [TYPE_INT32] = "integer",
    [TYPE_INT64] = "long",
    [TYPE_UINT8] = "short",
    [TYPE_UINT16] = "integer",
    [TYPE_UINT32] = "long",
    [TYPE_UINT64] = "decimal(20,0)",
    [TYPE_FLOAT] = "float",
    [TYPE_DOUBLE] = "double",
    [TYPE_STRING] = "string",
    [TYPE_BINARY] = "binary",
    [TYPE_UUID] = "binary",
    [TYPE_DATE] = "date",
    [TYPE_TIME] = "long",
    [TYPE_TIME_NS] = "long",
    [TYPE_TIMESTAMP] = "timestamp",
    [TYPE_TIMESTAMP_NS] = "long",
    [TYPE_TIMESTAMPTZ] = "timestamp",
    [TYPE_TIMESTAMPTZ_NS] = "long",
};

static const struct {
    const char *op, *symbol;
    size_t least, most; /* children */
} operators[] = {
    {"and", " AND ", 2, SIZE_MAX},
    {"or", " OR ", 2, SIZE_MAX},
    {"equal", " = ", 2, 2},
    {"lessThan", " < ", 2, 2},
    {"lessThanOrEqual", " <= ", 2, 2},
    {"greaterThan", " > ", 2, 2},
    {"greaterThanOrEqual", " >= ", 2, 2},
    {"not", "NOT ", 1, 1},
    {"isNull", " IS NULL", 1, 1},
};

bool sharing_allows_name(const char *name)
{
    return !strpbrk(name, " /.");
}

static json_t *render_type(struct arena *arena, const struct column *column)
{
    const struct column *children = column->children;

    if (column->type.kind == TYPE_LIST)
        return json_pack("{s:s, s:o, s:b}", "type", "array", "elementType",
                         render_type(arena, children), "containsNull", children->nullable);
    if (column->type.kind == TYPE_MAP)
        return json_pack("{s:s, s:o, s:o, s:b}", "type", "map", "keyType",
                         render_type(arena, children), "valueType",
                         render_type(arena, children + 1), "valueContainsNull",
                         children[1].nullable);
    if (column->type.kind == TYPE_DECIMAL)
        return json_string(type_name(arena, column->type));
    if (column->type.kind != TYPE_STRUCT)
        return json_string(type_names[column->type.kind]);

    json_t *fields = json_array();
    for (const struct column *c = children; c < children + column->count; c++)
        json_array_append_new(fields, json_pack("{s:s, s:o, s:b, s:{s:s*}}", "name", c->name.text,
                                                "type", render_type(arena, c), "nullable",
                                                c->nullable, "metadata", "comment", c->comment));
    return json_pack("{s:s, s:o}", "type", "struct", "fields", fields);
}

const char *sharing_schema(struct arena *arena, const struct column *root)
{
    struct buf text = {.arena = arena};

    buf_json(&text, json_keep(arena, render_type(arena, root)));
    return buf_string(&text);
}

static bool has(const json_t *object, const char *member, const char *text)
{
    const char *found = json_string_value(json_object_get(object, member));

    return found && strcmp(found, text) == 0;
}

/* A number goes without quotes, so that it is never compared with a string column as text. */
static bool write_literal(struct buf *out, const json_t *node)
{
    const char *value = json_string_value(json_object_get(node, "value"));

    if (!value)
        return false;
    if (has(node, "valueType", "int") || has(node, "valueType", "long") ||
        has(node, "valueType", "float") || has(node, "valueType", "double")) {
        buf_text(out, value);
        return !value[strspn(value, "0123456789+-.eE")];
    }
    buf_quoted(out, '\'', value);
    return true;
}

static bool write_node(struct buf *out, const json_t *node, bool needs_parentheses)
{
    const char *name = json_string_value(json_object_get(node, "name"));
    const json_t *children = json_object_get(node, "children");
    size_t count = json_array_size(children), o = 0;

    if (has(node, "op", "literal"))
        return write_literal(out, node);
    if (has(node, "op", "column") && name) {
        buf_quoted(out, '"', name);
        return true;
    }
    while (o < COUNT_OF(operators) && !has(node, "op", operators[o].op))
        o++;
    if (o == COUNT_OF(operators) || count < operators[o].least || count > operators[o].most)
        return false;

    bool is_prefix = has(node, "op", "not");
    buf_text(out, needs_parentheses ? "(" : "");
    for (size_t i = 0; i < count; i++) {
        buf_text(out, i || is_prefix ? operators[o].symbol : "");
        if (!write_node(out, json_array_get(children, i), true))
            return false;
    }
    buf_text(out, count == 1 && !is_prefix ? operators[o].symbol : "");
    buf_text(out, needs_parentheses ? ")" : "");
    return true;
}

static void add_conditions(struct arena *arena, const json_t *node, json_t *filters)
{
    const json_t *children = json_object_get(node, "children");
    struct buf text = {.arena = arena};

    if (has(node, "op", "and"))
        for (size_t i = 0; i < json_array_size(children); i++)
            add_conditions(arena, json_array_get(children, i), filters);
    else if (write_node(&text, node, false))
        json_array_append_new(filters, json_string(buf_string(&text)));
}

void sharing_read_hints(struct arena *arena, const char *hints, json_t *filters)
{
    struct error ignored;
    json_t *tree;

    if (json_parse(arena, bytes_of_text(hints), &tree, &ignored))
        add_conditions(arena, tree, filters);
}
