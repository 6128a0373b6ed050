#include "expr/mask.h"

#include <string.h>

static const char *const names[MASK_KIND_COUNT] = {
    [MASK_NULL] = "null",         [MASK_HASH] = "hash",     [MASK_LAST4] = "last4",
    [MASK_CONSTANT] = "constant", [MASK_HIDDEN] = "hidden",
};

bool mask_kind_parse(const char *name, enum mask_kind *kind, struct error *err)
{
    for (*kind = 0; *kind < MASK_KIND_COUNT; ++*kind)
        if (strcmp(names[*kind], name) == 0)
            return true;
    return fail(err, ERR_INVALID_REQUEST,
                "\"mask\" must be \"null\", \"hash\", \"last4\", \"constant\" or \"hidden\"");
}

const char *mask_kind_name(enum mask_kind kind)
{
    return names[kind];
}

static bool kind_fits_type(enum mask_kind kind, struct type type)
{
    switch (kind) {
    case MASK_HASH:
        return type_is_bytes(type);
    case MASK_LAST4:
        return type.kind == TYPE_STRING;
    case MASK_CONSTANT:
        return !type_is_nested(type);
    default:
        return true;
    }
}

bool mask_fit(struct arena *arena, struct mask *mask, const struct column *column,
              struct error *err)
{
    struct type type = column->type;

    if (column_is_in_key(column))
        return fail(err, ERR_INVALID_REQUEST, "a map's keys cannot be masked; mask the whole map");
    if ((mask->kind == MASK_CONSTANT) != (mask->value != NULL))
        return fail(err, ERR_INVALID_REQUEST, "\"value\" goes with the mask \"constant\"");
    if (!kind_fits_type(mask->kind, type))
        return fail(err, ERR_INVALID_REQUEST, "the mask \"%s\" does not fit the type %s",
                    names[mask->kind], type_name(arena, type));
    if (!mask->value || constant_from_json(arena, mask->value, type, &mask->constant, err))
        return true;
    err->code = ERR_INVALID_REQUEST;
    return fail_within(err, "value");
}

/* Masks a column and what it holds. False if the column must be dropped from its parent. */
static bool apply_masks(struct arena *arena, struct column *column, const struct mask *masks,
                        size_t count)
{
    size_t kept = 0, child_count = column->count;
    struct error ignored;

    for (size_t i = 0; i < count; i++) {
        if (masks[i].column != column->id)
            continue;
        if (masks[i].kind == MASK_HIDDEN)
            return false;

        /* In an old version the column may be too narrow for the constant. */
        struct mask *mask = arena_copy(arena, &masks[i], sizeof(*mask));
        if (!mask_fit(arena, mask, column, &ignored))
            mask->kind = MASK_NULL;
        column->mask = mask;
    }
    for (size_t i = 0; i < child_count; i++)
        if (apply_masks(arena, &column->children[i], masks, count))
            column->children[kept++] = column->children[i];
    column->count = kept;
    if (kept < child_count)
        column_sort_names(arena, column);
    return kept == child_count || (kept > 0 && column->type.kind == TYPE_STRUCT);
}

const struct column *schema_masked(struct arena *arena, const struct column *root,
                                   const struct mask *masks, size_t count)
{
    struct column *shown = schema_copy(arena, root);

    apply_masks(arena, shown, masks, count);
    return schema_copy(arena, shown); /* columns have moved, so their children need new links */
}

bool column_is_masked(const struct column *column)
{
    while (column && !column->mask)
        column = column->parent;
    return column != NULL;
}

bool column_holds_mask(const struct column *column)
{
    for (size_t i = 0; i < column->count; i++)
        if (column_holds_mask(&column->children[i]))
            return true;
    return column->mask != NULL;
}

const struct column *predicate_masked_column(const struct predicate *predicate)
{
    const struct column *found = NULL;

    if (column_is_masked(predicate->column))
        return predicate->column;
    if (column_is_masked(predicate->other))
        return predicate->other;
    for (size_t i = 0; !found && i < predicate->count; i++)
        found = predicate_masked_column(&predicate->terms[i]);
    return found;
}

struct predicate predicate_without_masked(struct arena *arena, const struct predicate *predicate)
{
    if (!predicate_masked_column(predicate))
        return *predicate;
    if (predicate->column)
        return PREDICATE_TRUE;

    struct predicate *terms = ARENA_ARRAY(arena, struct predicate, predicate->count);
    for (size_t i = 0; i < predicate->count; i++)
        terms[i] = predicate_without_masked(arena, &predicate->terms[i]);
    return predicate_join(arena, predicate->kind, terms, predicate->count);
}
