#include "access/policies.h"

#include <string.h>

#include "access/roles.h"
#include "expr/filter_text.h"
#include "expr/predicate_bind.h"

static bool bind_rule(const struct caller *caller, const struct schema *schema, const char *rule,
                      enum filter_dialect dialect, struct predicate *rows, struct error *err)
{
    const struct bindings bindings = {caller->principal->name, caller->principal->attributes};
    struct filter filter;

    return filter_parse(caller->arena, schema->root, rule, dialect, &filter, err) &&
           predicate_bind(caller->arena, &filter, &bindings, rows, err);
}

static bool bind_rules(const struct caller *caller, const struct table *table, enum row_use use,
                       struct predicate *rows, struct error *err)
{
    struct predicate *any = NULL, *all = NULL;
    size_t any_count = 0, all_count = 0, i;
    json_t *rules, *rule;

    *rows = PREDICATE_FALSE;
    if (!json_parse(caller->arena, bytes_of_text(table->rules), &rules, err))
        return false;
    json_array_foreach (rules, i, rule) {
        const json_t *text = json_object_get(rule, use == ROWS_TO_READ ? "using" : "check");
        struct predicate *term = json_is_true(json_object_get(rule, "restrictive"))
                                     ? ARENA_PUSH(caller->arena, all, all_count)
                                     : ARENA_PUSH(caller->arena, any, any_count);

        if (!bind_rule(caller, table->schema, json_string_value(text), DIALECT_STORED, term, err)) {
            err->code = ERR_INTERNAL;
            return fail_within(err, "a policy of \"%s\" cannot be applied", table->name);
        }
    }
    *ARENA_PUSH(caller->arena, all, all_count) =
        predicate_join(caller->arena, PREDICATE_ANY, any, any_count);
    *rows = predicate_join(caller->arena, PREDICATE_ALL, all, all_count);
    return true;
}

/* A commit asks for each operation and each file. What this points to lasts as long as the request.
 */
struct bound_rules {
    const struct principal *principal;
    const struct schema *schema;
    const char *rules;
    int alterations;
    enum row_use use;
    struct predicate rows;
};

bool policies_admit(struct caller *caller, const struct table *table, enum row_use use,
                    struct predicate *rows, struct error *err)
{
    *rows = PREDICATE_TRUE;
    if (!table->rules)
        return true;
    for (size_t i = caller->bound_count; i--;) {
        const struct bound_rules *known = &caller->bound[i];

        if (known->principal == caller->principal && known->schema == table->schema &&
            known->alterations == table->schema->alterations && known->use == use &&
            strcmp(known->rules, table->rules) == 0) {
            *rows = known->rows;
            return true;
        }
    }
    if (!bind_rules(caller, table, use, rows, err))
        return false;
    *ARENA_PUSH(caller->arena, caller->bound, caller->bound_count) = (struct bound_rules){
        caller->principal, table->schema, table->rules, table->schema->alterations, use, *rows};
    return true;
}

bool policies_visibility(struct caller *caller, const struct table *table,
                         struct visibility *visibility, struct error *err)
{
    struct buf both = {.arena = caller->arena};

    if (!policies_admit(caller, table, ROWS_TO_READ, &visibility->rows, err))
        return false;
    visibility->digest = predicate_digest(caller->arena, &visibility->rows);
    buf_add(&both, BYTES_OF(visibility->digest));
    buf_text(&both, table->masks ? table->masks : "");
    visibility->digest = digest_of(buf_bytes(&both));
    visibility->is_total = predicate_is_true(&visibility->rows) && !table->masks;
    return true;
}

bool policies_check_schema(struct caller *caller, const struct table *table,
                           const struct schema *schema, struct error *err)
{
    struct predicate unused;
    struct row rules;

    if (!db_query(&caller->db,
                  "SELECT rule, name FROM policies, unnest(ARRAY[using_rule, check_rule]) rule"
                  " WHERE table_id = $1 AND rule IS NOT NULL",
                  PARAMS(param_integer(table->id)), &rules, err))
        return false;
    while (row_next(&rules)) {
        if (bind_rule(caller, schema, row_text(&rules), DIALECT_STORED, &unused, err))
            continue;
        if (!(table->privileges & PRIVILEGE_ADMIN))
            return fail(err, ERR_INVALID_REQUEST, "a policy needs the column as it is");
        return fail(err, ERR_INVALID_REQUEST,
                    "the policy \"%s\" needs the column as it is; change the policy first",
                    row_text(&rules));
    }
    return true;
}

struct column_list {
    struct arena *arena;
    const struct column **items;
    size_t count;
};

static void list_column(struct column_list *list, const struct operand *operand)
{
    if (operand->kind != OPERAND_COLUMN || !operand->column ||
        type_is_nested(operand->column->type))
        return;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == operand->column)
            return;
    *ARENA_PUSH(list->arena, list->items, list->count) = operand->column;
}

static bool is_personal(const struct operand *operand)
{
    return operand->kind == OPERAND_ATTRIBUTE || operand->kind == OPERAND_PRINCIPAL;
}

static void list_tested(struct column_list *list, const struct filter *filter, bool only_personal)
{
    for (size_t i = 0; i < filter->term_count; i++)
        list_tested(list, &filter->terms[i], only_personal);
    if (filter->kind == FILTER_IS_NULL && !only_personal)
        list_column(list, &filter->subject);
    for (size_t i = 0; i < filter->object_count; i++) {
        const struct operand *o = &filter->objects[i];

        if (!only_personal || is_personal(o))
            list_column(list, &filter->subject);
        if (!only_personal || is_personal(&filter->subject))
            list_column(list, o);
    }
}

bool policies_columns(struct db *db, int32_t table, const struct column *schema,
                      const struct column ***columns, size_t *count, struct error *err)
{
    struct column_list list = {db->arena};
    struct filter all = {FILTER_AND};
    struct row rules;

    if (!db_query(db, "SELECT using_rule FROM policies WHERE table_id = $1 ORDER BY key",
                  PARAMS(param_integer(table)), &rules, err))
        return false;
    while (row_next(&rules))
        if (!filter_parse(db->arena, schema, row_text(&rules), DIALECT_STORED,
                          ARENA_PUSH(db->arena, all.terms, all.term_count), err))
            return fail(err, ERR_STALE, "a policy is newer than the schema");
    list_tested(&list, &all, true);
    list_tested(&list, &all, false);
    *columns = list.items;
    *count = list.count;
    return true;
}

/* Binding it once finds a literal of the wrong type now, and not at some reader's plan. */
static bool store_rule(const struct caller *caller, const struct table *table, const char *field,
                       const char **rule, struct error *err)
{
    struct predicate unused;

    if (!*rule ||
        (bind_rule(caller, table->schema, *rule, DIALECT_POLICY, &unused, err) &&
         filter_translate(caller->arena, table->schema->root, *rule, DIALECT_POLICY, rule, err)))
        return true;
    return fail_within(err, "%s", field);
}

bool policies_put(struct caller *caller, const struct table *table, const struct policy *policy,
                  struct error *err)
{
    const char *using_rule = policy->using_rule, *check_rule = policy->check_rule;
    enum role_use use = policy->restrictive ? ROLES_RESTRICTED : ROLES_ADMITTED;
    struct roles roles;
    struct name name;

    return name_parse(caller->arena, "a policy", bytes_of_text(policy->name), &name, err) &&
           roles_from_json(caller->arena, policy->roles, use, &roles, err) &&
           store_rule(caller, table, "using", &using_rule, err) &&
           store_rule(caller, table, "check", &check_rule, err) &&
           db_query(&caller->db, "SELECT put_policy($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                    PARAMS(param_integer(table->id), param_integer(table->revision),
                           param_text(name.text), param_text(name.key), roles.names, roles.keys,
                           param_boolean(policy->restrictive), param_text(using_rule),
                           param_text(check_rule)),
                    NULL, err);
}

#define TABLE_POLICIES                                                                             \
    "name, roles, restrictive, using_rule, check_rule FROM policies WHERE table_id = $1"

static bool read_rule(struct arena *arena, const struct table *table, struct row *row,
                      const char **rule, struct error *err)
{
    *rule = row_text(row);
    return !*rule || filter_translate(arena, table->schema->root, *rule, DIALECT_STORED, rule, err);
}

static bool read_policy(struct arena *arena, const struct table *table, struct row *row,
                        struct policy *policy, struct error *err)
{
    *policy = (struct policy){.name = row_text(row)};

    struct bytes roles = row_bytea(row);
    policy->restrictive = row_boolean(row);
    return (!roles.data || json_parse(arena, roles, &policy->roles, err)) &&
           read_rule(arena, table, row, &policy->using_rule, err) &&
           read_rule(arena, table, row, &policy->check_rule, err);
}

bool policies_find(struct caller *caller, const struct table *table, const char *text,
                   struct policy *policy, struct error *err)
{
    struct name name;
    struct row row;

    if (!name_parse(caller->arena, "a policy", bytes_of_text(text), &name, err) ||
        !db_query(&caller->db, "SELECT " TABLE_POLICIES " AND key = $2",
                  PARAMS(param_integer(table->id), param_text(name.key)), &row, err))
        return false;
    if (!row_next(&row))
        return fail(err, ERR_NOT_FOUND, "the table has no policy \"%s\"", name.text);
    return read_policy(caller->arena, table, &row, policy, err);
}

bool policies_list(struct caller *caller, const struct table *table, struct page *page,
                   struct policy **policies, struct error *err)
{
    struct row rows;

    if (!db_query(&caller->db, "SELECT key, " TABLE_POLICIES " AND key > $2 ORDER BY key LIMIT $3",
                  PARAMS(param_integer(table->id), param_text(page->after), page_limit(page)),
                  &rows, err))
        return false;
    *policies = ARENA_ARRAY(caller->arena, struct policy, row_count(&rows));
    for (struct policy *policy = *policies; page_next(page, &rows); policy++)
        if (!read_policy(caller->arena, table, &rows, policy, err))
            return false;
    return true;
}

bool policies_drop(struct caller *caller, const struct table *table, const char *name,
                   struct error *err)
{
    struct policy policy;

    return policies_find(caller, table, name, &policy, err) &&
           db_query(&caller->db, "SELECT drop_policy($1, $2, $3)",
                    PARAMS(param_integer(table->id), param_integer(table->revision),
                           param_text(text_fold(caller->arena, name))),
                    NULL, err);
}
