/* Turns the flat list of schema elements into a tree, by the rules of Parquet's LogicalTypes.md. */
#include "parquet/element.h"

#include <string.h>

#include "expr/column.h"

struct builder {
    struct arena *arena;
    const struct element *next, *end;
    struct layout *layout;
    size_t fields;
    int depth, repeats, optionals; /* of the field being built */
    struct error *err;
};

static bool build_field(struct builder *b, struct field *field);
static bool build_value(struct builder *b, const struct element *element, struct field *field);

static bool damaged(const struct builder *b, const char *what)
{
    return fail(b->err, ERR_INVALID_PARQUET, "the schema is damaged: %s", what);
}

static const struct element *take(struct builder *b)
{
    if (b->next < b->end)
        return b->next++;
    damaged(b, "it ends inside a group");
    return NULL;
}

static bool allocate_children(struct builder *b, struct field *field, enum type_kind kind,
                              int64_t count)
{
    b->fields += (size_t)MIN(count, SCHEMA_MAX_COLUMNS + 1);
    if (b->fields > SCHEMA_MAX_COLUMNS || b->depth >= SCHEMA_MAX_DEPTH)
        return fail(b->err, ERR_UNSUPPORTED_PARQUET,
                    "more than %d columns, or nesting deeper than %d, is not supported",
                    SCHEMA_MAX_COLUMNS, SCHEMA_MAX_DEPTH);
    field->type.kind = kind;
    field->count = (size_t)count;
    field->children = ARENA_ARRAY(b->arena, struct field, field->count + (b->depth == 0));
    return true;
}

static bool build_children(struct builder *b, struct field *field, enum type_kind kind,
                           int64_t count)
{
    bool ok = allocate_children(b, field, kind, count);

    b->depth++;
    b->repeats += kind != TYPE_STRUCT;
    for (size_t i = 0; ok && i < field->count; i++)
        ok = build_field(b, &field->children[i]);
    b->repeats -= kind != TYPE_STRUCT;
    b->depth--;
    return ok;
}

/* The old forms of a list, where what repeats is itself the element. */
static bool build_bare_list(struct builder *b, const struct element *repeated, struct field *field)
{
    if (!allocate_children(b, field, TYPE_LIST, 1))
        return false;
    if (repeated->children > 0)
        field_dispute(field); /* readers take such a list in different ways */
    field->children->name = "element";
    b->depth++;
    b->repeats++;

    bool ok = build_value(b, repeated, field->children);
    b->repeats--;
    b->depth--;
    return ok;
}

static bool wraps_element(const struct builder *b, const struct element *repeated, const char *list)
{
    return repeated->children == 1 && b->next < b->end &&
           b->next->repetition != REPETITION_REPEATED &&
           !bytes_equal(repeated->name, bytes_of_text("array")) &&
           !bytes_equal(repeated->name, bytes_of_text(arena_printf(b->arena, "%s_tuple", list)));
}

static bool build_collection(struct builder *b, const struct element *element, struct field *field)
{
    const struct element *repeated = take(b);

    if (!repeated)
        return false;
    if (element->children != 1 || repeated->repetition != REPETITION_REPEATED)
        return damaged(b, "a list or map does not hold one repeated field");
    if (element->annotation.logical == LOGICAL_LIST)
        return wraps_element(b, repeated, field->name) ? build_children(b, field, TYPE_LIST, 1)
                                                       : build_bare_list(b, repeated, field);
    if (repeated->children == 1)
        return fail(b->err, ERR_UNSUPPORTED_PARQUET, "a map without values is not supported");
    return repeated->children == 2 ? build_children(b, field, TYPE_MAP, 2)
                                   : damaged(b, "a map does not hold a key and a value");
}

/* Builds what an element holds, leaving its repetition aside. */
static bool build_value(struct builder *b, const struct element *element, struct field *field)
{
    enum logical_type logical = element->annotation.logical;

    if (element->children <= 0) {
        if (element->physical == PHYSICAL_NONE)
            return fail(b->err, ERR_UNSUPPORTED_PARQUET, "an empty struct is not supported");
        *ARENA_PUSH(b->arena, b->layout->leaves, b->layout->leaf_count) =
            (struct leaf){field, element, b->repeats > 0, b->optionals > 0};
        return element_type(element, field, b->err);
    }
    if (logical == LOGICAL_LIST || logical == LOGICAL_MAP)
        return build_collection(b, element, field);
    if (logical != LOGICAL_NONE)
        return element_unsupported(element, b->err);
    return build_children(b, field, TYPE_STRUCT, element->children);
}

static bool build_field(struct builder *b, struct field *field)
{
    const struct element *element = take(b);
    struct name name;

    if (!element)
        return false;
    if ((unsigned)element->repetition > REPETITION_REPEATED)
        return damaged(b, "a field is neither required, optional nor repeated");
    if (!column_name_parse(b->arena, element->name, &name, b->err)) {
        b->err->code = ERR_UNSUPPORTED_PARQUET;
        return false;
    }
    field->name = name.text;
    field->nullable = element->repetition == REPETITION_OPTIONAL;
    b->optionals += field->nullable;

    bool ok = element->repetition == REPETITION_REPEATED ? build_bare_list(b, element, field)
                                                         : build_value(b, element, field);
    b->optionals -= field->nullable;
    if (element_is_disputed(element))
        field_dispute(field);
    if (ok)
        return true;
    return b->depth == 1 ? fail_within(b->err, "column \"%s\"", field->name) : false;
}

bool layout_build(struct arena *arena, const struct element *elements, size_t count,
                  struct layout *layout, struct error *err)
{
    struct builder b = {arena, elements, elements + count, layout, .err = err};
    const struct element *root = take(&b);

    *layout = (struct layout){.root = ARENA_NEW(arena, struct field)};
    if (!root)
        return false;
    if (!build_children(&b, layout->root, TYPE_STRUCT, MAX(root->children, 0)))
        return false;
    return b.next == b.end || damaged(&b, "some fields belong to no group");
}
