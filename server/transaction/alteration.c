#include "transaction/alteration.h"

#include <string.h>

#include "access/policies.h"
#include "expr/column_edit.h"

static void begin(struct working_table *w, const struct schema *from, struct column *root)
{
    struct alteration *a = w->alteration = ARENA_NEW(w->arena, struct alteration);

    *a = (struct alteration){.root = root, .size = column_size(root)};
    a->schema = (struct schema){w->opened->schema->version + 1, root,
                                .last_column_id = w->table.schema->last_column_id,
                                .comment = from->comment};
    alteration_cluster(w, from->cluster_by, from->cluster_count);
}

struct alteration *alteration_of(struct working_table *w)
{
    if (!w->alteration)
        begin(w, w->table.schema, schema_copy(w->arena, w->table.schema->root));
    w->alteration->is_settled = false;
    return w->alteration;
}

void alteration_restart(struct working_table *w, const struct schema *schema, struct column *root)
{
    begin(w, schema, root);
    w->alteration->may_break_policies = true;
}

void alteration_cluster(struct working_table *w, const struct column *const *columns, size_t count)
{
    struct alteration *a = w->alteration;

    a->cluster_ids = ARENA_ARRAY(w->arena, int, count);
    a->schema.cluster_by = ARENA_ARRAY(w->arena, const struct column *, count);
    a->schema.cluster_count = count;
    for (size_t i = 0; i < count; i++)
        a->cluster_ids[i] = columns[i]->id;
}

bool alteration_drop(struct working_table *w, struct column *column, struct error *err)
{
    struct alteration *a = w->alteration;
    struct schema_size dropped = column_size(column);

    if (column->parent->count == 1)
        return column_refuse_empty(w->arena, column->parent, err);
    for (size_t i = 0; i < a->schema.cluster_count; i++)
        if (a->cluster_ids[i] == column->id)
            return fail(err, ERR_INVALID_REQUEST,
                        "the table is clustered by \"%s\"; use set_cluster_by first",
                        column->name.text);
    a->size.columns -= dropped.columns;
    a->size.weight -= dropped.weight;
    a->may_break_policies = true;
    column_remove(w->arena, column);
    return true;
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_columns(const struct column *a, const struct column *b)
{
    if (a->id != b->id || a->count != b->count || a->nullable != b->nullable ||
        !type_equal(a->type, b->type) || !same_text(a->name.text, b->name.text) ||
        !same_text(a->comment, b->comment) || !same_text(a->fallback.text, b->fallback.text))
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!same_columns(&a->children[i], &b->children[i]))
            return false;
    return true;
}

static bool same_schemas(const struct schema *a, const struct schema *b)
{
    if (a->last_column_id != b->last_column_id || a->cluster_count != b->cluster_count ||
        !same_text(a->comment, b->comment))
        return false;
    for (size_t i = 0; i < a->cluster_count; i++)
        if (a->cluster_by[i]->id != b->cluster_by[i]->id)
            return false;
    return same_columns(a->root, b->root);
}

bool alteration_settle(struct caller *caller, struct working_table *w, struct error *err)
{
    struct alteration *a = w->alteration;

    if (!a || a->is_settled)
        return true;
    for (size_t i = 0; i < a->schema.cluster_count; i++)
        a->schema.cluster_by[i] = column_by_id(a->root, a->cluster_ids[i]);
    if (a->may_break_policies && w->table.row_security &&
        !policies_check_schema(caller, &w->table, &a->schema, err))
        return false;
    a->may_break_policies = false;
    a->is_settled = true;
    a->schema.alterations++;
    /* A change that changes nothing must not fail the writers who require the schema. */
    w->table.schema = same_schemas(&a->schema, w->opened->schema) ? w->opened->schema : &a->schema;
    return true;
}
