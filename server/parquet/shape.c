#include "parquet/shape.h"

#include <assert.h>

#include "parquet/layout.h"
#include "parquet/mapping.h"

struct shape_builder {
    struct arena *arena;
    struct footer *shape;
    const struct footer *from; /* NULL for a column that no file has */
    bool is_optional;
};

struct footer *shape_new(struct arena *arena, size_t count)
{
    struct footer *shape = ARENA_NEW(arena, struct footer);

    shape->root = ARENA_NEW(arena, struct field);
    shape->root->type.kind = TYPE_STRUCT;
    shape->root->children = ARENA_ARRAY(arena, struct field, count);
    return shape;
}

static void add_leaf(const struct shape_builder *builder, const struct field *field,
                     struct leaf leaf)
{
    struct footer *shape = builder->shape;
    struct element *element = ARENA_NEW(builder->arena, struct element);

    *element =
        builder->from ? *builder->from->leaves[field->leaf].element : element_for_type(field->type);
    element->name = (struct bytes){0};
    leaf.element = element;
    leaf.field->leaf = shape->leaf_count;
    *ARENA_PUSH(builder->arena, shape->leaves, shape->leaf_count) = leaf;
}

/* `place` has the field to fill in, and the levels of its parent. */
static void copy_field(const struct shape_builder *builder, const struct field *field,
                       const struct column *column, bool is_key, struct leaf place)
{
    struct field *copy = place.field;
    bool is_collection = field->type.kind == TYPE_LIST || field->type.kind == TYPE_MAP;

    *copy = (struct field){.type = field->type,
                           .nullable = builder->is_optional ? !is_key : field->nullable,
                           .count = column ? column->count : field->count,
                           .column = field->column};
    place.max_repetition += is_collection;
    place.max_definition += (uint32_t)(copy->nullable + is_collection);
    if (copy->count == 0) {
        add_leaf(builder, field, place);
        return;
    }
    copy->children = ARENA_ARRAY(builder->arena, struct field, copy->count);
    for (size_t i = 0; i < copy->count; i++) {
        const struct column *member = column ? &column->children[i] : NULL;
        const struct field *child = member ? mapping_child(field, member) : &field->children[i];

        assert(child);
        place.field = &copy->children[i];
        copy_field(builder, child, member, field->type.kind == TYPE_MAP && i == 0, place);
    }
}

static void add_field(struct shape_builder builder, const struct field *field,
                      const struct column *column)
{
    struct field *root = builder.shape->root;

    copy_field(&builder, field, column, false, (struct leaf){&root->children[root->count++]});
}

void shape_add(struct arena *arena, struct footer *shape, const struct footer *from,
               const struct field *field, const struct column *column)
{
    add_field((struct shape_builder){arena, shape, from}, field, column);
}

void shape_add_optional(struct arena *arena, struct footer *shape, const struct footer *from,
                        const struct field *field, const struct column *column)
{
    add_field((struct shape_builder){arena, shape, from, .is_optional = true}, field, column);
}

void shape_add_absent(struct arena *arena, struct footer *shape, const struct column *column)
{
    const struct field field = field_of_column(arena, column, FORM_USUAL);

    shape_add_optional(arena, shape, NULL, &field, column);
}

struct footer *shape_all_optional(struct arena *arena, const struct footer *written,
                                  const struct column *schema)
{
    struct footer *shape = shape_new(arena, schema->count);

    for (size_t i = 0; i < schema->count; i++)
        shape_add_optional(arena, shape, written, &written->root->children[i],
                           &schema->children[i]);
    return shape;
}
