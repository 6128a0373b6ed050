/* The operations that change a table's definition. None of them reads or writes a file. */
#include "commit/operations.h"

#include <string.h>

#include "access/policies.h"
#include "commit/define.h"
#include "expr/column_json.h"

/* A copy of the table's columns, and the one that the operation names. */
struct alteration {
    struct column *root, *column;
};

static struct column *child_named(struct arena *arena, struct column *parent, const char *name)
{
    const struct column *child = column_child(parent, text_fold(arena, name));

    return child ? &parent->children[column_position(child)] : NULL;
}

static bool begin(const struct step *step, const json_t *path, struct alteration *a,
                  struct error *err)
{
    const struct column *found;

    a->root = schema_copy(step->arena, step->working->table.schema->root);
    if (!column_from_path(step->arena, a->root, path, &found, err))
        return false;
    a->column = (struct column *)found; /* the tree is our own copy */
    return true;
}

static bool rebind_cluster(struct arena *arena, struct schema *schema, struct error *err)
{
    const struct column **old = schema->cluster_by;

    schema->cluster_by = ARENA_ARRAY(arena, const struct column *, schema->cluster_count);
    for (size_t i = 0; i < schema->cluster_count; i++)
        if (!(schema->cluster_by[i] = column_by_id(schema->root, old[i]->id)))
            return fail(err, ERR_INVALID_REQUEST,
                        "the table is clustered by \"%s\"; use set_cluster_by first",
                        old[i]->name.text);
    return true;
}

bool adopt_schema(struct step *step, struct schema schema, struct column *root, struct error *err)
{
    struct working *w = step->working;
    const struct schema *committed = w->opened->schema;

    schema.root = root;
    schema.inline_mapping = NULL;
    schema.version = committed->version + 1;
    schema.last_column_id = w->table.schema->last_column_id;
    if (!schema_finish(step->arena, root, &schema.last_column_id, err) ||
        !rebind_cluster(step->arena, &schema, err) ||
        (w->table.row_security && !policies_check_schema(step->caller, &w->table, &schema, err)))
        return false;

    /* A change that changes nothing must not fail the writers who require the schema. */
    bool is_same = schema.last_column_id == committed->last_column_id &&
                   json_equal(json_keep(step->arena, schema_definition(step->arena, &schema)),
                              json_keep(step->arena, schema_definition(step->arena, committed)));
    w->table.schema = is_same ? committed : arena_copy(step->arena, &schema, sizeof(schema));
    return true;
}

static bool end(struct step *step, struct alteration a, struct error *err)
{
    return adopt_schema(step, *step->working->table.schema, a.root, err);
}

static struct column *parent_of(const struct column *column)
{
    return (struct column *)column->parent;
}

static bool check_is_struct(struct arena *arena, const struct column *column, struct error *err)
{
    return column->type.kind == TYPE_STRUCT ||
           fail(err, ERR_INVALID_REQUEST,
                "\"%s\" is no struct, so it has no fields to add, drop, rename or move",
                column_path(arena, column));
}

/* Keys that were different could become equal, or NULL. */
static bool check_outside_keys(const struct column *column, struct error *err)
{
    return !column_is_in_key(column) ||
           fail(err, ERR_INVALID_REQUEST, "the keys of a map cannot be changed in this way");
}

static struct column take_out(struct column *column)
{
    struct column *parent = parent_of(column), taken = *column;

    memmove(column, column + 1, (--parent->count - column_position(column)) * sizeof(*column));
    return taken;
}

/* Without `first` or `after` the column goes last. */
static bool put_in(struct arena *arena, struct column *parent, struct column column, bool first,
                   const char *after, struct error *err)
{
    struct column *children = ARENA_ARRAY(arena, struct column, parent->count + 1),
                  *sibling = after ? child_named(arena, parent, after) : NULL;

    if (first && after)
        return fail(err, ERR_INVALID_REQUEST, "give \"first\" or \"after\", not both");
    if (after && !sibling)
        return fail(err, ERR_INVALID_REQUEST, "after: there is no \"%.255s\" beside it", after);

    size_t place = first ? 0 : after ? column_position(sibling) + 1 : parent->count;
    for (size_t i = 0; i < parent->count; i++)
        children[i + (i >= place)] = parent->children[i];
    children[place] = column;
    parent->children = children;
    parent->count++;
    return true;
}

bool op_add_column(struct step *step, struct error *err)
{
    json_t *definition, *parent = NULL;
    const char *after = NULL;
    struct alteration a;
    struct column column;
    bool first = false;

    if (!json_read(step->json,
                   MEMBERS({"column", .object = &definition, .required = true},
                           {"parent", .any = &parent}, {"first", .boolean = &first},
                           {"after", .string = &after}),
                   err) ||
        !begin(step, parent, &a, err) || !check_is_struct(step->arena, a.column, err) ||
        !check_outside_keys(a.column, err))
        return false;
    if (!column_from_json(step->arena, definition, &column, err))
        return fail_within(err, "column");
    if (column_is_required(&column))
        return fail(err, ERR_INVALID_REQUEST,
                    "a new column must be nullable or have a \"default\", for the rows before it");
    return put_in(step->arena, a.column, column, first, after, err) && end(step, a, err);
}

#define COLUMN_MEMBER(path)                                                                        \
    {                                                                                              \
        "column", .any = &(path), .required = true                                                 \
    }

/* For an operation on a column that has a name of its own. */
static bool begin_on_field(const struct step *step, const json_t *path, struct alteration *a,
                           struct error *err)
{
    return begin(step, path, a, err) && check_is_struct(step->arena, a->column->parent, err);
}

bool op_drop_column(struct step *step, struct error *err)
{
    struct alteration a;
    json_t *path;

    if (!json_read(step->json, MEMBERS(COLUMN_MEMBER(path)), err) ||
        !begin_on_field(step, path, &a, err) || !check_outside_keys(a.column, err))
        return false;
    take_out(a.column);
    return end(step, a, err);
}

bool op_rename_column(struct step *step, struct error *err)
{
    struct alteration a;
    const char *to;
    json_t *path;

    return json_read(step->json,
                     MEMBERS(COLUMN_MEMBER(path), {"to", .string = &to, .required = true}), err) &&
           begin_on_field(step, path, &a, err) &&
           name_parse(step->arena, "a column", bytes_of_text(to), &a.column->name, err) &&
           end(step, a, err);
}

bool op_move_column(struct step *step, struct error *err)
{
    const char *after = NULL;
    struct alteration a;
    bool first = false;
    json_t *path;

    if (!json_read(
            step->json,
            MEMBERS(COLUMN_MEMBER(path), {"first", .boolean = &first}, {"after", .string = &after}),
            err) ||
        !begin_on_field(step, path, &a, err))
        return false;

    struct column *parent = parent_of(a.column);
    if (after ? child_named(step->arena, parent, after) == a.column : !first)
        return fail(err, ERR_INVALID_REQUEST, "give \"first\", or another column to go \"after\"");
    return put_in(step->arena, parent, take_out(a.column), first, after, err) && end(step, a, err);
}

/* The statistics that files have must keep their meaning, so the family and the scale stay. */
static bool can_widen(struct type from, struct type to)
{
    return (type_equal(from, to) && !type_is_nested(to)) ||
           (type_family(from) == type_family(to) && from.scale == to.scale &&
            type_widens(from, to));
}

bool op_widen_column(struct step *step, struct error *err)
{
    struct alteration a;
    const char *to, *rest;
    struct type type;
    json_t *path;

    if (!json_read(step->json,
                   MEMBERS(COLUMN_MEMBER(path), {"to", .string = &to, .required = true}), err) ||
        !begin(step, path, &a, err))
        return false;
    rest = to;
    if (!type_take(&rest, &type, err))
        return false;
    if (rest[strspn(rest, " ")] || !can_widen(a.column->type, type))
        return fail(err, ERR_INVALID_REQUEST,
                    "%s cannot be widened to %.60s: an integer or a decimal can get more digits "
                    "before the point, and a float can become a double",
                    type_name(step->arena, a.column->type), to);
    column_widen(step->arena, a.column, type);
    return end(step, a, err);
}

bool op_make_nullable(struct step *step, struct error *err)
{
    struct alteration a;
    json_t *path;

    if (!json_read(step->json, MEMBERS(COLUMN_MEMBER(path)), err) || !begin(step, path, &a, err) ||
        !check_outside_keys(a.column, err))
        return false;
    a.column->nullable = true;
    return end(step, a, err);
}

bool op_set_comment(struct step *step, struct error *err)
{
    struct schema schema = *step->working->table.schema;
    const char *comment = NULL;
    struct alteration a;
    json_t *path = NULL;

    return json_read(step->json,
                     MEMBERS({"column", .any = &path},
                             {"comment", .string = &comment,
                              .required = !json_object_get(step->json, "comment")}),
                     err) &&
           begin(step, path, &a, err) &&
           comment_read(step->arena, comment, path ? &a.column->comment : &schema.comment, err) &&
           adopt_schema(step, schema, a.root, err);
}

bool op_set_cluster_by(struct step *step, struct error *err)
{
    struct schema schema = *step->working->table.schema;
    struct alteration a;
    json_t *names;

    return json_read(step->json, MEMBERS({"cluster_by", .array = &names, .required = true}), err) &&
           begin(step, NULL, &a, err) &&
           schema_key_columns(step->arena, a.root, names, "cluster_by", &schema.cluster_by,
                              &schema.cluster_count, err) &&
           adopt_schema(step, schema, a.root, err);
}

bool op_set_options(struct step *step, struct error *err)
{
    struct table_options *options = &step->working->table.options;
    const char *verify = NULL;

    return json_read(step->json, MEMBERS(TABLE_OPTION_MEMBERS(verify, *options)), err) &&
           verify_option_read(verify, options, err);
}
