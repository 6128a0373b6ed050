#include "parquet/schema_write.h"

#include "parquet/element.h"
#include "parquet/mapping.h"
#include "parquet/thrift_write.h"

struct writer {
    struct buf elements, path;
    size_t count, depth, next_leaf;
    const struct footer *footer;
    struct encoded_list *paths;
};

static void put_unit(struct thrift_writer *clock, enum time_unit unit)
{
    struct thrift_writer choice = thrift_put_struct(clock, 2);
    struct thrift_writer member = thrift_put_struct(&choice, (int)unit);

    thrift_end_struct(&member);
    thrift_end_struct(&choice);
}

static void put_logical_type(struct thrift_writer *to, const struct element *element)
{
    const struct annotation *note = &element->annotation;
    struct thrift_writer choice = thrift_put_struct(to, 10);
    struct thrift_writer member = thrift_put_struct(&choice, (int)note->logical);

    if (note->logical == LOGICAL_DECIMAL) {
        thrift_put_integer(&member, 1, WIRE_I32, element->scale);
        thrift_put_integer(&member, 2, WIRE_I32, element->precision);
    } else if (note->logical == LOGICAL_INTEGER) {
        thrift_put_integer(&member, 1, WIRE_BYTE, note->bits);
        thrift_put_boolean(&member, 2, note->is_signed);
    } else if (note->logical == LOGICAL_TIME || note->logical == LOGICAL_TIMESTAMP) {
        thrift_put_boolean(&member, 1, note->utc);
        put_unit(&member, note->unit);
    }
    thrift_end_struct(&member);
    thrift_end_struct(&choice);
}

static void put_element(struct writer *w, const struct element *element)
{
    struct thrift_writer to = {&w->elements};

    if (element->physical != PHYSICAL_NONE)
        thrift_put_integer(&to, 1, WIRE_I32, element->physical);
    if (element->physical == PHYSICAL_FIXED)
        thrift_put_integer(&to, 2, WIRE_I32, element->length);
    thrift_put_integer(&to, 3, WIRE_I32, element->repetition);
    thrift_put_binary(&to, 4, element->name);
    if (element->physical == PHYSICAL_NONE)
        thrift_put_integer(&to, 5, WIRE_I32, element->children);
    if (element->converted >= 0)
        thrift_put_integer(&to, 6, WIRE_I32, element->converted);
    if (element->annotation.logical == LOGICAL_DECIMAL) {
        thrift_put_integer(&to, 7, WIRE_I32, element->scale);
        thrift_put_integer(&to, 8, WIRE_I32, element->precision);
    }
    if (element->annotation.logical != LOGICAL_NONE && !element->annotation.legacy)
        put_logical_type(&to, element);
    thrift_end_struct(&to);
    w->count++;
}

/* The annotations under which DuckDB reads a leaf as the type that element_type gave it. */
static struct element leaf_for_worker(const struct footer *footer, struct element leaf)
{
    struct annotation *note = &leaf.annotation;

    if (leaf.physical == PHYSICAL_INT96 && footer->int96_as_bytes) {
        leaf.physical = PHYSICAL_FIXED;
        leaf.length = 12;
    }
    if (note->logical == LOGICAL_ENUM || note->logical == LOGICAL_JSON)
        note->logical = LOGICAL_STRING;
    if (note->logical == LOGICAL_BSON)
        note->logical = LOGICAL_NONE;
    if (note->logical == LOGICAL_TIME)
        note->utc = false; /* or it is a TIMETZ, which has no nanoseconds */
    note->legacy = false;
    leaf.converted = element_converted_type(&leaf);
    return leaf;
}

static struct element group_of(enum logical_type logical, size_t children)
{
    struct element group = {
        .physical = PHYSICAL_NONE, .children = (int64_t)children, .annotation.logical = logical};

    group.converted = element_converted_type(&group);
    return group;
}

/* Writes an element, and adds it to the path of those that follow. */
static void descend(struct writer *w, struct element element, const char *name,
                    enum repetition repetition)
{
    element.name = bytes_of_text(name);
    element.repetition = repetition;
    put_element(w, &element);
    buf_sized(&w->path, element.name);
    w->depth++;
}

static const char *child_name(struct arena *arena, const struct field *parent,
                              const struct column *names, size_t position)
{
    if (parent->type.kind == TYPE_LIST)
        return "element";
    if (parent->type.kind == TYPE_MAP)
        return position == 0 ? "key" : "value";
    return names ? names->children[position].name.text : arena_printf(arena, "f%zu", position);
}

static void put_children(struct writer *w, const struct field *parent, size_t count,
                         const struct column *names);

static void put_field(struct writer *w, const struct field *field, const char *name,
                      const struct column *names)
{
    enum repetition repetition = field->nullable ? REPETITION_OPTIONAL : REPETITION_REQUIRED;
    bool is_list = field->type.kind == TYPE_LIST;

    if (field->count == 0) {
        const struct element *leaf = w->footer->leaves[w->next_leaf].element;

        descend(w, names ? *leaf : leaf_for_worker(w->footer, *leaf), name, repetition);
        w->paths[w->next_leaf++] =
            (struct encoded_list){bytes_copy(w->path.arena, buf_bytes(&w->path)), w->depth};
    } else if (field->type.kind == TYPE_STRUCT) {
        descend(w, group_of(LOGICAL_NONE, field->count), name, repetition);
    } else {
        descend(w, group_of(is_list ? LOGICAL_LIST : LOGICAL_MAP, 1), name, repetition);
        descend(w, group_of(LOGICAL_NONE, field->count), is_list ? "list" : "key_value",
                REPETITION_REPEATED);
    }
    put_children(w, field, field->count, names);
}

static void put_children(struct writer *w, const struct field *parent, size_t count,
                         const struct column *names)
{
    size_t path_size = w->path.size, depth = w->depth;

    for (size_t i = 0; i < count; i++) {
        put_field(w, &parent->children[i], child_name(w->path.arena, parent, names, i),
                  names ? &names->children[i] : NULL);
        w->path.size = path_size;
        w->depth = depth;
    }
}

struct written_schema schema_write(struct arena *arena, const struct footer *footer,
                                   const struct column *names)
{
    struct writer w = {.elements.arena = arena, .path.arena = arena, .footer = footer};
    size_t count = mapping_stored_count(footer->root);
    struct element root = group_of(LOGICAL_NONE, count);

    w.paths = ARENA_ARRAY(arena, struct encoded_list, footer->leaf_count);
    root.name = bytes_of_text("schema");
    put_element(&w, &root);
    put_children(&w, footer->root, count, names);
    return (struct written_schema){{buf_bytes(&w.elements), w.count}, w.paths};
}
