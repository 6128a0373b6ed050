#include "parquet/mapping.h"

#include <assert.h>
#include <string.h>

bool mapping_review(struct field *stored, const struct field *read)
{
    bool has_changed = false;

    for (size_t i = 0; i < MIN(stored->count, read->count); i++) {
        struct field *field = &stored->children[i];
        enum field_form before = field->form, found = read->children[i].form;

        if (found == FORM_JULIAN && before == FORM_USUAL)
            field->form = FORM_JULIAN;
        else if (found != FORM_USUAL)
            field_mark_ambiguous(field);
        has_changed |= mapping_review(field, &read->children[i]);
        has_changed |= field->form != before;
    }
    return has_changed;
}

struct field field_of_column(struct arena *arena, const struct column *column, enum field_form form)
{
    struct field field = {.name = column->name.text,
                          .type = column->type,
                          .form = form,
                          .count = column->count,
                          .column = column->id};

    field.children = ARENA_ARRAY(arena, struct field, field.count);
    for (size_t i = 0; i < field.count; i++)
        field.children[i] = field_of_column(arena, &column->children[i], form);
    return field;
}

const struct field *mapping_of_inline(struct arena *arena, const struct column *schema)
{
    struct field root = field_of_column(arena, schema, FORM_INLINE);

    return arena_copy(arena, &root, sizeof(root));
}

bool mapping_is_inline(const struct field *root)
{
    return root->children[0].form == FORM_INLINE;
}

size_t mapping_stored_count(const struct field *root)
{
    bool has_range = root->count > 0 && root->children[root->count - 1].form == FORM_RANGE;

    return has_range ? root->count - 1 : root->count;
}

const struct field *mapping_child(const struct field *parent, const struct column *column)
{
    size_t start = column_position(column); /* where it usually is */

    for (size_t i = 0; i < parent->count; i++) {
        const struct field *field = &parent->children[(start + i) % parent->count];

        if (field->column == column->id)
            return field;
    }
    return NULL;
}

const struct field *mapping_find(const struct field *root, const struct column *column)
{
    const struct field *parent = column->parent->parent ? mapping_find(root, column->parent) : root;

    return parent ? mapping_child(parent, column) : NULL;
}

const struct column *mapping_lacks(const struct field *parent, const struct column *within)
{
    for (size_t i = 0; i < within->count; i++) {
        const struct column *column = &within->children[i];
        const struct field *field = mapping_child(parent, column);

        if (!field && column_is_required(column))
            return column;
        if (!field || field->count == 0)
            continue;

        const struct column *lacking = mapping_lacks(field, column);
        if (lacking)
            return lacking;
    }
    return NULL;
}

bool mapping_has_pages_for(const struct field *field, const struct column *column)
{
    if (field->form != FORM_USUAL || !type_equal(field->type, column->type))
        return false;
    for (size_t i = 0; i < column->count; i++) {
        const struct field *child = mapping_child(field, &column->children[i]);

        if (!child || !mapping_has_pages_for(child, &column->children[i]))
            return false;
    }
    return true;
}

bool mapping_is_exact(const struct field *field, const struct column *column)
{
    assert(column->parent); /* for a whole schema there is mapping_is_plain */
    if (field->column != column->id || column->mask || field->form != FORM_USUAL)
        return false;
    if (!type_equal(field->type, column->type) || field->count != column->count)
        return false;
    /* What a list or a map holds is found by position, so its name does not matter. */
    if (column->parent->type.kind == TYPE_STRUCT && strcmp(field->name, column->name.text) != 0)
        return false;
    for (size_t i = 0; i < field->count; i++)
        if (!mapping_is_exact(&field->children[i], &column->children[i]))
            return false;
    return true;
}

bool mapping_is_plain(const struct field *root, const struct column *schema)
{
    size_t exact = 0;

    for (size_t i = 0; i < schema->count; i++) {
        const struct column *column = &schema->children[i];
        const struct field *field = mapping_child(root, column);

        if (!field && (column->default_value.text || column->mask))
            return false;
        if (field && mapping_is_exact(field, column))
            exact++;
    }
    return exact == root->count;
}
