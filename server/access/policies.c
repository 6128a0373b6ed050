#include "access/policies.h"

#include <assert.h>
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
    struct predicate *permissive = NULL, *required = NULL;
    size_t permissive_count = 0, required_count = 0, i;
    json_t *rules, *rule;

    *rows = PREDICATE_FALSE;
    if (!json_parse(caller->arena, bytes_of_text(table->rules), &rules, err))
        return false;
    json_array_foreach (rules, i, rule) {
        const json_t *text = json_object_get(rule, use == ROWS_TO_READ ? "using" : "check");
        struct predicate *term = json_is_true(json_object_get(rule, "restrictive"))
                                     ? ARENA_PUSH(caller->arena, required, required_count)
                                     : ARENA_PUSH(caller->arena, permissive, permissive_count);

        if (!bind_rule(caller, table->schema, json_string_value(text), DIALECT_STORED, term, err)) {
            err->code = ERR_INTERNAL;
            return fail_within(err, "a policy of \"%s\" cannot be applied", table->name);
        }
    }
    /* The permissive policies together are one more required term, false if there are none. */
    *ARENA_PUSH(caller->arena, required, required_count) =
        predicate_join(caller->arena, PREDICATE_ANY, permissive, permissive_count);
    *rows = predicate_join(caller->arena, PREDICATE_ALL, required, required_count);
    return true;
}

/*
 * A commit asks what is admitted for each operation and each file, so a caller keeps the answers.
 * `rows` is the answer, and the other members are the question. All last as long as the request.
 */
struct bound_rules {
    const struct principal *principal;
    const struct schema *schema;
    const char *rules;
    int alterations;
    enum row_use use;
    struct predicate rows;
};

static bool is_bound_for(const struct bound_rules *bound, const struct caller *caller,
                         const struct table *table, enum row_use use)
{
    if (bound->principal != caller->principal || bound->use != use)
        return false;
    if (bound->schema != table->schema || bound->alterations != table->schema->alterations)
        return false;
    return strcmp(bound->rules, table->rules) == 0;
}

bool policies_admit(struct caller *caller, const struct table *table, enum row_use use,
                    struct predicate *rows, struct error *err)
{
    if (!table->rules) {
        *rows = PREDICATE_TRUE;
        return true;
    }
    assert(caller->principal && table->schema);
    for (size_t i = caller->bound_count; i--;) {
        if (is_bound_for(&caller->bound[i], caller, table, use)) {
            *rows = caller->bound[i].rows;
            return true;
        }
    }
    if (!bind_rules(caller, table, use, rows, err))
        return false;
    *ARENA_PUSH(caller->arena, caller->bound, caller->bound_count) = (struct bound_rules){
        .principal = caller->principal,
        .schema = table->schema,
        .rules = table->rules,
        .alterations = table->schema->alterations,
        .use = use,
        .rows = *rows,
    };
    return true;
}

bool policies_visibility(struct caller *caller, const struct table *table,
                         struct visibility *visibility, struct error *err)
{
    struct buf digested = {.arena = caller->arena};

    if (!policies_admit(caller, table, ROWS_TO_READ, &visibility->rows, err))
        return false;

    struct digest rows_digest = predicate_digest(caller->arena, &visibility->rows);
    buf_add(&digested, BYTES_OF(rows_digest));
    buf_text(&digested, table->masks ? table->masks : "");
    visibility->digest = digest_of(buf_bytes(&digested));
    visibility->is_total = predicate_is_true(&visibility->rows) && !table->masks;
    return true;
}

static bool can_bind(const struct caller *caller, const struct schema *schema, const char *rule)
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
        if (can_bind(caller, schema, policy->using_rule) &&
            can_bind(caller, schema, policy->check_rule))
            continue;
        if (!(table->privileges & PRIVILEGE_ADMIN)) /* only an admin may learn a policy's name */
            return fail(err, ERR_INVALID_REQUEST, "a policy needs the column as it is");
        return fail(err, ERR_INVALID_REQUEST,
                    "the policy \"%s\" needs the column as it is; change the policy first",
                    policy->name);
    }
    return true;
}

/*
 * Replaces a rule, which may be NULL, with its stored form. It is bound first, so that a literal of
 * the wrong type is refused here and not in some reader's plan.
 */
static bool to_stored_form(const struct caller *caller, const struct table *table,
                           const char *field, const char **rule, struct error *err)
{
    struct predicate unused;

    if (!*rule)
        return true;
    if (!bind_rule(caller, table->schema, *rule, DIALECT_POLICY, &unused, err))
        return fail_within(err, "%s", field);
    if (!filter_translate(caller->arena, table->schema->root, *rule, DIALECT_POLICY, rule, err))
        return fail_within(err, "%s", field);
    return true;
}

bool policies_put(struct caller *caller, const struct table *table, const struct policy *policy,
                  struct error *err)
{
    enum role_use use = policy->restrictive ? ROLES_RESTRICTED : ROLES_ADMITTED;
    struct policy stored = *policy;
    struct roles roles;
    struct name name;

    assert(table->privileges & PRIVILEGE_ADMIN);
    if (!name_parse(caller->arena, "a policy", bytes_of_text(policy->name), &name, err))
        return false;
    if (!roles_from_json(caller->arena, policy->roles, use, &roles, err))
        return false;
    if (!to_stored_form(caller, table, "using", &stored.using_rule, err) ||
        !to_stored_form(caller, table, "check", &stored.check_rule, err))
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
static bool to_policy_form(struct arena *arena, const struct table *table, struct policy *policy,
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

    assert(table->privileges & PRIVILEGE_ADMIN);
    if (!name_parse(caller->arena, "a policy", bytes_of_text(text), &name, err))
        return false;
    if (!meta_find_policy(&caller->db, caller->arena, table->id, name.key, policy, &found, err))
        return false;
    if (!found)
        return fail(err, ERR_NOT_FOUND, "the table has no policy \"%s\"", name.text);
    return to_policy_form(caller->arena, table, policy, err);
}

bool policies_list(struct caller *caller, const struct table *table, struct page *page,
                   struct policy **policies, struct error *err)
{
    assert(table->privileges & PRIVILEGE_ADMIN);
    if (!meta_list_policies(&caller->db, caller->arena, table->id, page, policies, err))
        return false;
    for (size_t i = 0; i < page->count; i++)
        if (!to_policy_form(caller->arena, table, &(*policies)[i], err))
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
