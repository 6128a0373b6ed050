/* Fits a footer's fields to a schema, or makes a schema from them. */
#include "parquet/mapping.h"

#include <inttypes.h>
#include <string.h>

struct binder {
    struct arena *arena;
    bool is_empty, needs_scan;
    struct error *err;
};

static bool bind_field(struct binder *b, struct field *field, const struct column *column);

/* pandas saves the row numbers of a filtered frame under this name. */
static bool is_pandas_index(const struct field *field)
{
    return field->type.kind == TYPE_INT64 && strcmp(field->name, "__index_level_0__") == 0;
}

static bool claims_no_null(const struct field *field)
{
    for (size_t i = 0; i < field->count; i++)
        if (claims_no_null(&field->children[i]))
            return true;
    return field->count == 0 && !field->claims.nulls_unknown && field->claims.nulls == 0;
}

static bool claims_only_nulls(const struct field *field)
{
    return field->count == 0 && field->nullable && field->claims.values > 0 &&
           !field->claims.nulls_unknown && field->claims.nulls == field->claims.values;
}

static bool check_nulls(struct binder *b, const struct field *field, const struct column *column)
{
    if (column->nullable || !field->nullable || claims_no_null(field))
        return true;
    /* Deeper down, the count takes in the nulls of whatever holds the column. */
    if (!column->parent->parent && field->count == 0 && field->claims.nulls > 0)
        return fail(b->err, ERR_SCHEMA_MISMATCH,
                    "the column \"%s\" is not nullable, but the file has %" PRId64 " nulls in it",
                    column->name.text, field->claims.nulls);
    b->needs_scan = true;
    return true;
}

static bool is_timestamp(struct type type)
{
    return type_family(type) == FAMILY_TIMESTAMP || type_family(type) == FAMILY_TIMESTAMPTZ;
}

static bool leaf_fits(struct binder *b, const struct field *field, struct type type)
{
    if (type_is_clock(field->type)) {
        b->needs_scan |= field->form == FORM_INT96 || type_scale(field->type) != type_scale(type);
        b->needs_scan |= field->legacy_before != 0;
        b->needs_scan |= field->form == FORM_MILLIS && field->claims.unbounded; /* may overflow */
        return field->any_zone ? is_timestamp(type) : type_family(field->type) == type_family(type);
    }
    if (field->type.kind == TYPE_BINARY && type.kind == TYPE_STRING) {
        b->needs_scan = true; /* old writers did not mark strings, but it must be UTF-8 */
        return true;
    }
    return type_equal(field->type, type) || type_widens(field->type, type) ||
           (field->type.kind == TYPE_STRING && type.kind == TYPE_BINARY);
}

/* The place among `within`'s children of the one that a field holds, or their count. */
static size_t find_column(const struct binder *b, const struct field *parent, size_t position,
                          const struct column *within)
{
    const char *name = parent->children[position].name;

    if (within->type.kind != TYPE_STRUCT ||
        (position < within->count && strcmp(within->children[position].name.text, name) == 0))
        return position;

    const struct column *column = column_child(within, text_fold(b->arena, name));
    return column ? column_position(column) : within->count;
}

static bool bind_children(struct binder *b, struct field *parent, const struct column *within)
{
    bool *seen = ARENA_ARRAY(b->arena, bool, within->count), any = false;

    for (size_t i = 0; i < parent->count; i++) {
        struct field *field = &parent->children[i];
        size_t place = find_column(b, parent, i, within);

        if (place == within->count && !within->parent && is_pandas_index(field))
            continue;
        if (place == within->count)
            return fail(b->err, ERR_SCHEMA_MISMATCH, "the table has no column \"%s%s%s\"",
                        within->parent ? column_path(b->arena, within) : "",
                        within->parent ? "." : "", field->name);
        if (seen[place])
            return fail(b->err, ERR_SCHEMA_MISMATCH,
                        "the file has the column \"%s\" twice; names match whatever their case",
                        column_path(b->arena, &within->children[place]));
        seen[place] = any = true;
        if (!bind_field(b, field, &within->children[place]))
            return false;
    }
    if (b->is_empty)
        return true;
    for (size_t i = 0; i < within->count; i++)
        if (!seen[i] && column_is_required(&within->children[i]))
            return fail(b->err, ERR_SCHEMA_MISMATCH,
                        "the file lacks the column \"%s\", which is not nullable",
                        column_path(b->arena, &within->children[i]));
    return any || fail(b->err, ERR_SCHEMA_MISMATCH, "the file has none of the table's columns");
}

static bool bind_field(struct binder *b, struct field *field, const struct column *column)
{
    field->column = column->id;
    if (!check_nulls(b, field, column))
        return false;
    if (type_is_nested(field->type) && field->type.kind == column->type.kind)
        return bind_children(b, field, column);
    if (field->form == FORM_NULL || claims_only_nulls(field) || b->is_empty)
        field->unit = NULL; /* it counts nothing */
    if (field->form == FORM_NULL) {
        b->needs_scan |= !column->nullable;
        return true;
    }
    if (field->refusal)
        return fail(b->err, ERR_UNSUPPORTED_PARQUET, "the column \"%s\" %s",
                    column_path(b->arena, column), field->refusal);
    b->needs_scan |= field->form == FORM_JULIAN || field->form == FORM_SPLIT;
    if (leaf_fits(b, field, column->type))
        return true;
    if (claims_only_nulls(field) || b->is_empty) {
        field->form = FORM_NULL; /* a writer with no value to go by picks any type */
        b->needs_scan = true;
        return true;
    }
    return fail(b->err, ERR_SCHEMA_MISMATCH,
                "the column \"%s\" is %s in the table but %s in the file",
                column_path(b->arena, column), type_name(b->arena, column->type),
                type_name(b->arena, field->type));
}

/* A range is only a note in the footer, so a table that has no column for it can do without. */
static void drop_idle_range(struct arena *arena, struct field *root, const struct column *schema)
{
    size_t stored = mapping_stored_count(root);

    if (stored < root->count &&
        !column_child(schema, text_fold(arena, root->children[stored].name)))
        root->count = stored;
}

bool mapping_bind(struct arena *arena, struct footer *footer, const struct column *schema,
                  bool *needs_scan, struct error *err)
{
    struct binder b = {arena, .is_empty = footer->rows == 0, .err = err};

    drop_idle_range(arena, footer->root, schema);

    bool bound = bind_children(&b, footer->root, schema);
    *needs_scan = b.needs_scan && !b.is_empty;
    return bound;
}

static void infer(struct arena *arena, const struct footer *footer, const struct field *field,
                  struct column *column)
{
    column->type = field->type;
    if (field->is_instant)
        column->type.kind = TYPE_TIMESTAMPTZ;
    for (size_t i = 0; i < field->count; i++) {
        const struct field *from = &field->children[i];

        if (field == footer->root &&
            (is_pandas_index(from) || (from->form == FORM_RANGE && from->refusal)))
            continue;

        struct column *child = ARENA_PUSH(arena, column->children, column->count);
        child->name = (struct name){arena_strdup(arena, from->name), text_fold(arena, from->name)};
        child->nullable = true;
        infer(arena, footer, from, child);
    }
}

bool mapping_infer_schema(struct arena *arena, const struct footer *footer,
                          const struct column **schema, struct error *err)
{
    struct column *root = ARENA_NEW(arena, struct column);

    if (footer->root->count == 0)
        return fail(err, ERR_UNSUPPORTED_PARQUET, "the file has no columns to make a table from");
    infer(arena, footer, footer->root, root);
    *schema = root;
    return schema_finish(arena, root, &(int){0}, err);
}
