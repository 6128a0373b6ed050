/*
 * The elements list the tree depth first, and each group says how many children it has. A list or
 * a map is a group that holds one repeated group; the two become one field. The limits on columns
 * and depth are checked before each group is entered, which bounds the recursion and the memory.
 */
#include "parquet/layout.h"

#include <assert.h>
#include <string.h>

#include "expr/column.h"

struct builder {
    struct arena *arena;
    const struct element *next, *end;
    struct layout *layout;
    size_t fields; /* how many have been allocated */
    /* Of the field being built: its depth, and the repeated and optional levels on its path. */
    int depth, repeats, optionals;
    struct error *err;
};

static bool build_field(struct builder *builder, struct field *field);
static bool build_value(struct builder *builder, const struct element *element,
                        struct field *field);

static bool damaged(const struct builder *builder, const char *what)
{
    return fail(builder->err, ERR_INVALID_PARQUET, "the schema is damaged: %s", what);
}

static const struct element *take(struct builder *builder)
{
    if (builder->next < builder->end)
        return builder->next++;
    damaged(builder, "it ends inside a group");
    return NULL;
}

static bool allocate_children(struct builder *builder, struct field *field, enum type_kind kind,
                              int64_t count)
{
    size_t spare = builder->depth == 0 ? 1 : 0; /* see struct layout */

    assert(count >= 0);
    builder->fields += (size_t)MIN(count, SCHEMA_MAX_COLUMNS + 1);
    if (builder->fields > SCHEMA_MAX_COLUMNS || builder->depth >= SCHEMA_MAX_DEPTH)
        return fail(builder->err, ERR_UNSUPPORTED_PARQUET,
                    "more than %d columns, or nesting deeper than %d, is not supported",
                    SCHEMA_MAX_COLUMNS, SCHEMA_MAX_DEPTH);
    field->type.kind = kind;
    field->count = (size_t)count;
    field->children = ARENA_ARRAY(builder->arena, struct field, field->count + spare);
    return true;
}

static bool build_children(struct builder *builder, struct field *field, enum type_kind kind,
                           int64_t count)
{
    bool ok = allocate_children(builder, field, kind, count);

    builder->depth++;
    builder->repeats += kind != TYPE_STRUCT;
    for (size_t i = 0; ok && i < field->count; i++)
        ok = build_field(builder, &field->children[i]);
    builder->repeats -= kind != TYPE_STRUCT;
    builder->depth--;
    return ok;
}

/* The old forms of a list, where what repeats is itself the element. */
static bool build_bare_list(struct builder *builder, const struct element *repeated,
                            struct field *field)
{
    if (!allocate_children(builder, field, TYPE_LIST, 1))
        return false;
    if (repeated->children > 0)
        field_mark_ambiguous(field); /* readers take such a list in different ways */
    field->children->name = "element";
    builder->depth++;
    builder->repeats++;

    bool ok = build_value(builder, repeated, field->children);
    builder->repeats--;
    builder->depth--;
    return ok;
}

/* Whether a list's repeated group only wraps the element, as in the standard three levels. */
static bool wraps_element(const struct builder *builder, const struct element *repeated,
                          const char *list)
{
    if (repeated->children != 1 || builder->next == builder->end)
        return false;
    if (builder->next->repetition == REPETITION_REPEATED)
        return false;

    /* Old writers gave one of these two names to an element that is a struct of one field. */
    const char *tuple = arena_printf(builder->arena, "%s_tuple", list);
    return !bytes_equal(repeated->name, bytes_of_text("array")) &&
           !bytes_equal(repeated->name, bytes_of_text(tuple));
}

static bool build_collection(struct builder *builder, const struct element *element,
                             struct field *field)
{
    const struct element *repeated = take(builder);

    if (!repeated)
        return false;
    if (element->children != 1 || repeated->repetition != REPETITION_REPEATED)
        return damaged(builder, "a list or map does not hold one repeated field");
    if (element->annotation.logical == LOGICAL_LIST) {
        if (wraps_element(builder, repeated, field->name))
            return build_children(builder, field, TYPE_LIST, 1);
        return build_bare_list(builder, repeated, field);
    }
    if (repeated->children == 1)
        return fail(builder->err, ERR_UNSUPPORTED_PARQUET, "a map without values is not supported");
    if (repeated->children != 2)
        return damaged(builder, "a map does not hold a key and a value");
    return build_children(builder, field, TYPE_MAP, 2);
}

/* Builds what an element holds, leaving its repetition aside. */
static bool build_value(struct builder *builder, const struct element *element, struct field *field)
{
    enum logical_type logical = element->annotation.logical;

    if (element->children <= 0) {
        if (element->physical == PHYSICAL_NONE)
            return fail(builder->err, ERR_UNSUPPORTED_PARQUET, "an empty struct is not supported");
        field->leaf = builder->layout->leaf_count;
        *ARENA_PUSH(builder->arena, builder->layout->leaves, builder->layout->leaf_count) =
            (struct leaf){.field = field,
                          .element = element,
                          .max_repetition = (uint32_t)builder->repeats,
                          .max_definition = (uint32_t)(builder->repeats + builder->optionals)};
        return element_type(element, field, builder->err);
    }
    if (logical == LOGICAL_LIST || logical == LOGICAL_MAP)
        return build_collection(builder, element, field);
    if (logical != LOGICAL_NONE)
        return element_unsupported(element, builder->err);
    return build_children(builder, field, TYPE_STRUCT, element->children);
}

static bool build_field(struct builder *builder, struct field *field)
{
    const struct element *element = take(builder);
    struct name name;

    if (!element)
        return false;
    if ((unsigned)element->repetition > REPETITION_REPEATED)
        return damaged(builder, "a field is neither required, optional nor repeated");
    if (!column_name_parse(builder->arena, element->name, &name, builder->err)) {
        builder->err->code = ERR_UNSUPPORTED_PARQUET;
        return false;
    }
    field->name = name.text;
    field->stated_id = element->id;
    field->nullable = element->repetition == REPETITION_OPTIONAL;
    builder->optionals += field->nullable;

    bool ok = element->repetition == REPETITION_REPEATED ? build_bare_list(builder, element, field)
                                                         : build_value(builder, element, field);
    builder->optionals -= field->nullable;
    if (element_is_ambiguous(element))
        field_mark_ambiguous(field);
    if (!ok && builder->depth == 1) /* an error names only the top-level column */
        return fail_within(builder->err, "column \"%s\"", field->name);
    return ok;
}

bool layout_build(struct arena *arena, const struct element *elements, size_t count,
                  struct layout *layout, struct error *err)
{
    struct builder builder = {
        .arena = arena, .next = elements, .end = elements + count, .layout = layout, .err = err};
    const struct element *root = take(&builder);

    *layout = (struct layout){.root = ARENA_NEW(arena, struct field)};
    if (!root)
        return false;
    if (!build_children(&builder, layout->root, TYPE_STRUCT, MAX(root->children, 0)))
        return false;
    assert(builder.depth == 0 && builder.repeats == 0 && builder.optionals == 0);
    if (builder.next != builder.end)
        return damaged(&builder, "some fields belong to no group");
    return true;
}
