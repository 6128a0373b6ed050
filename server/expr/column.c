#include "expr/column.h"

#include <math.h>
#include <string.h>

static void name_children(struct column *column)
{
    if (column->type.kind == TYPE_LIST) {
        column->children[0].name = (struct name){"element", "element"};
    } else if (column->type.kind == TYPE_MAP) {
        column->children[0].name = (struct name){"key", "key"};
        column->children[0].nullable = false;
        column->children[1].name = (struct name){"value", "value"};
    }
}

struct numbering {
    int count, last_id;
};

static bool finish(struct arena *arena, struct column *column, int depth,
                   struct numbering *numbering, struct error *err)
{
    if (depth > SCHEMA_MAX_DEPTH)
        return fail(err, ERR_INVALID_REQUEST, "types nest at most %d deep", SCHEMA_MAX_DEPTH);
    if (column->type.kind == TYPE_STRUCT && column->count == 0) {
        if (!column->parent)
            return fail(err, ERR_INVALID_REQUEST, "a table needs at least one column");
        return fail(err, ERR_INVALID_REQUEST, "the struct \"%s\" needs at least one field",
                    column_path(arena, column));
    }
    name_children(column);
    for (size_t i = 0; i < column->count; i++) {
        struct column *child = &column->children[i];

        if (++numbering->count > SCHEMA_MAX_COLUMNS)
            return fail(err, ERR_INVALID_REQUEST,
                        "a table has at most %d columns, nested ones included", SCHEMA_MAX_COLUMNS);
        child->parent = column;
        child->id = child->id ? child->id : ++numbering->last_id;
        if (column_child(column, child->name.key) != child)
            return fail(err, ERR_INVALID_REQUEST,
                        "the column \"%s\" is named twice; names match whatever their case",
                        column_path(arena, child));
        if (!finish(arena, child, depth + 1, numbering, err))
            return false;
    }
    return true;
}

bool schema_finish(struct arena *arena, struct column *root, int *last_id, struct error *err)
{
    struct numbering numbering = {.last_id = *last_id};
    bool finished = finish(arena, root, 0, &numbering, err);

    *last_id = numbering.last_id;
    return finished;
}

static void copy_children(struct arena *arena, struct column *column)
{
    column->children = arena_copy(arena, column->children, column->count * sizeof(*column));
    for (size_t i = 0; i < column->count; i++) {
        column->children[i].parent = column;
        copy_children(arena, &column->children[i]);
    }
}

struct column *schema_copy(struct arena *arena, const struct column *root)
{
    struct column *copy = arena_copy(arena, root, sizeof(*root));

    copy_children(arena, copy);
    return copy;
}

const struct column *schema_select(struct arena *arena, const struct column **columns, size_t count)
{
    struct column root = {.type.kind = TYPE_STRUCT};

    for (size_t i = 0; i < count; i++)
        *ARENA_PUSH(arena, root.children, root.count) = *columns[i];
    return schema_copy(arena, &root);
}

void column_widen(struct arena *arena, struct column *column, struct type type)
{
    struct constant *fallback = &column->fallback;

    if (fallback->text && type.kind == TYPE_DOUBLE && isnormal(value_to_double(fallback->value)))
        fallback->text = double_text(arena, value_to_double(fallback->value));
    column->type = type;
}

const struct column *column_child(const struct column *parent, const char *key)
{
    for (size_t i = 0; i < parent->count; i++)
        if (strcmp(parent->children[i].name.key, key) == 0)
            return &parent->children[i];
    return NULL;
}

const struct column *column_next(const struct column *column)
{
    if (column->count)
        return column->children;
    for (; column->parent; column = column->parent)
        if (column_position(column) + 1 < column->parent->count)
            return column + 1;
    return NULL;
}

const struct column *column_by_id(const struct column *root, int id)
{
    const struct column *column = column_next(root);

    while (column && column->id != id)
        column = column_next(column);
    return column;
}

size_t column_position(const struct column *column)
{
    return (size_t)(column - column->parent->children);
}

bool column_is_single(const struct column *column)
{
    for (column = column->parent; column; column = column->parent)
        if (column->type.kind != TYPE_STRUCT)
            return false;
    return true;
}

bool column_is_in_key(const struct column *column)
{
    for (; column->parent; column = column->parent)
        if (column->parent->type.kind == TYPE_MAP && column_position(column) == 0)
            return true;
    return false;
}

bool column_is_required(const struct column *column)
{
    return !column->nullable && !column->fallback.text;
}

const char *column_path(struct arena *arena, const struct column *column)
{
    if (!column->parent || !column->parent->parent)
        return column->name.text;
    return arena_printf(arena, "%s.%s", column_path(arena, column->parent), column->name.text);
}
