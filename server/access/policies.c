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

static bool has_meaning(const struct caller *caller, const struct schema *schema, const char *rule)
{
    struct predicate unused;
    struct error ignored;

    return !rule || bind_rule(caller, schema, rule, DIALECT_STORED, &unused, &ignored);
}

bool policies_check_schema(struct caller *caller, const struct table *table,
                           const struct schema *schema, struct error *err)
{
    struct policy *policies;
    size_t count;

    if (!meta_all_policies(&caller->db, caller->arena, table->id, &policies, &count, err))
        return false;
    for (const struct policy *policy = policies; policy < policies + count; policy++) {
        if (has_meaning(caller, schema, policy->using_rule) &&
            has_meaning(caller, schema, policy->check_rule))
            continue;
        if (!(table->privileges & PRIVILEGE_ADMIN))
            return fail(err, ERR_INVALID_REQUEST, "a policy needs the column as it is");
        return fail(err, ERR_INVALID_REQUEST,
                    "the policy \"%s\" needs the column as it is; change the policy first",
                    policy->name);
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

bool policies_columns(struct db *db, struct arena *arena, int32_t relation,
                      const struct column *schema, const struct column ***columns, size_t *count,
                      struct error *err)
{
    struct column_list list = {arena};
    struct filter all = {FILTER_AND};
    struct policy *policies;
    size_t policy_count;

    if (!meta_all_policies(db, arena, relation, &policies, &policy_count, err))
        return false;
    for (size_t i = 0; i < policy_count; i++)
        if (!filter_parse(arena, schema, policies[i].using_rule, DIALECT_STORED,
                          ARENA_PUSH(arena, all.terms, all.term_count), err))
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
    enum role_use use = policy->restrictive ? ROLES_RESTRICTED : ROLES_ADMITTED;
    struct policy stored = *policy;
    struct roles roles;
    struct name name;

    if (!name_parse(caller->arena, "a policy", bytes_of_text(policy->name), &name, err))
        return false;
    if (!roles_from_json(caller->arena, policy->roles, use, &roles, err))
        return false;
    if (!store_rule(caller, table, "using", &stored.using_rule, err) ||
        !store_rule(caller, table, "check", &stored.check_rule, err))
        return false;
    stored.name = name.text;
    stored.sort_key = name.key;
    return meta_put_policy(&caller->db, table, &stored, roles, err);
}

static bool name_columns(struct arena *arena, const struct table *table, const char **rule,
                         struct error *err)
{
    return !*rule || filter_translate(arena, table->schema->root, *rule, DIALECT_STORED, rule, err);
}

/* Gives a stored policy's rules in the names that the columns have today. */
static bool spell_out(struct arena *arena, const struct table *table, struct policy *policy,
                      struct error *err)
{
    return name_columns(arena, table, &policy->using_rule, err) &&
           name_columns(arena, table, &policy->check_rule, err);
}

bool policies_find(struct caller *caller, const struct table *table, const char *text,
                   struct policy *policy, struct error *err)
{
    struct name name;
    bool found;

    if (!name_parse(caller->arena, "a policy", bytes_of_text(text), &name, err))
        return false;
    if (!meta_find_policy(&caller->db, caller->arena, table->id, name.key, policy, &found, err))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "the table has no policy \"%s\"", name.text);
    return spell_out(caller->arena, table, policy, err);
}

bool policies_list(struct caller *caller, const struct table *table, struct page *page,
                   struct policy **policies, struct error *err)
{
    if (!meta_list_policies(&caller->db, caller->arena, table->id, page, policies, err))
        return false;
    for (size_t i = 0; i < page->count; i++)
        if (!spell_out(caller->arena, table, &(*policies)[i], err))
            return false;
    return true;
}

bool policies_drop(struct caller *caller, const struct table *table, const char *name,
                   struct error *err)
{
    struct policy policy;

    return policies_find(caller, table, name, &policy, err) &&
           meta_drop_policy(&caller->db, table, policy.sort_key, err);
}
