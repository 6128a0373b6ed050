#include "plan/reader.h"

#include "access/masks.h"
#include "base/text.h"
#include "expr/mask.h"

/* Neighbouring integers in a list make one range. One that is wider is taken for a real range. */
enum { MAX_LISTED_RANGE = 4096 };

static bool lists_values(const struct predicate *test)
{
    struct type type = test->column->type;

    for (const struct range *range = test->values.ranges;
         range < test->values.ranges + test->values.count; range++) {
        if (range_is_one(*range))
            continue;
        if (type_family(type) != FAMILY_EXACT && type.kind != TYPE_BOOLEAN)
            return false;
        if (MIN(range->end.ordinal, type_max(type)) - MAX_LISTED_RANGE >
            MAX(range->start.ordinal, type_min(type)))
            return false;
    }
    return !type_is_nested(type);
}

/* The keys come from the predicate's form and not its values, so that all tenants have the same. */
static void find_sort_keys(struct arena *arena, const struct predicate *visible,
                           struct column_set *keys)
{
    if (visible->kind == PREDICATE_WITHIN && lists_values(visible))
        column_set_add(arena, keys, visible->column);
    for (size_t i = 0; i < visible->count; i++)
        find_sort_keys(arena, &visible->terms[i], keys);
}

/* The filter is bound to the schema that is read, and policies to the current one. */
bool plan_reader_begin(struct plan_reader *reader, const struct backend *backend,
                       struct caller *caller, const struct table *table, int32_t schema_version,
                       struct error *err)
{
    const struct schema *schema;

    if (!catalog_schema(caller->catalog, &caller->db, table->lineage, schema_version, caller->arena,
                        &schema, err))
        return false;
    if (!masks_apply(caller, table, schema, &schema, err))
        return false;
    *reader = (struct plan_reader){
        .backend = backend,
        .principal = caller->principal->id,
        .is_restricted = table->restricted,
        .schema_version = schema_version,
        .shown = schema->root,
        .recipe = {.lineage = table->lineage,
                   .schema = schema->root,
                   .current = table->schema->root,
                   .visible = &reader->visibility.rows},
    };
    if (!policies_visibility(caller, table, &reader->visibility, err))
        return false;
    column_set_add_tested(caller->arena, &reader->policy_columns, &reader->visibility.rows);
    find_sort_keys(caller->arena, &reader->visibility.rows, &reader->sort_keys);
    return true;
}

/* A file needs a column, even for a count of rows. One without a mask needs nothing written. */
static const struct column *cheapest_column(const struct column *schema)
{
    for (size_t i = 0; i < schema->count; i++)
        if (!column_holds_mask(&schema->children[i]))
            return &schema->children[i];
    return schema->children;
}

static bool narrow(struct plan_reader *reader, struct arena *arena, struct error *err)
{
    const struct column *shown = reader->shown;

    if (!reader->terms.columns) {
        column_set_add_schema(arena, &reader->narrowed, shown);
        return true;
    }
    reader->narrowed = column_set_tops(arena, reader->filter_columns);
    for (const char **name = reader->terms.columns; *name; name++) {
        const struct column *column = column_child(shown, text_fold(arena, *name));

        if (!column)
            return fail(err, ERR_INVALID_REQUEST, "columns: unknown column \"%.255s\"", *name);
        column_set_add(arena, &reader->narrowed, column);
    }
    if (reader->narrowed.count == 0)
        column_set_add(arena, &reader->narrowed, cheapest_column(shown));
    if (reader->terms.must_narrow)
        reader->recipe.schema = column_set_select(arena, reader->narrowed, shown);
    return true;
}

bool plan_reader_ask(struct plan_reader *reader, struct arena *arena, struct predicate filter,
                     struct file_terms terms, struct error *err)
{
    reader->terms = terms;
    reader->terms.accepts_mappings &= !reader->is_restricted;
    reader->filter = filter;
    reader->raw_filter = predicate_without_masked(arena, &filter);
    column_set_add_tested(arena, &reader->filter_columns, &filter);

    const struct predicate both[] = {reader->visibility.rows, reader->raw_filter};
    reader->wanted = predicate_join(arena, PREDICATE_ALL, both, COUNT_OF(both));
    if (!narrow(reader, arena, err))
        return false;
    reader->recipe.digest = extract_recipe_digest(arena, &reader->recipe);
    return true;
}
