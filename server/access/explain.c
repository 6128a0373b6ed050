#include "access/explain.h"

#include <assert.h>

#include "access/confirm.h"
#include "access/filter_summary.h"
#include "access/mask_report.h"
#include "access/principals.h"

struct inquiry {
    struct stand_in stand_in;
    const struct table *table; /* as the principal finds it */
    bool knows_catalog, knows_namespace;
};

static bool find_standing(struct caller *asker, const struct table *table, struct inquiry *inquiry,
                          struct error *err)
{
    struct governance namespace;
    unsigned on_catalog;

    if (!meta_catalog_privileges(&asker->db, asker->principal->id, &on_catalog, err))
        return false;
    if (!meta_find_governance(&asker->db, asker->principal->id, table->namespace_id, &namespace,
                              err))
        return false;
    inquiry->knows_catalog = on_catalog & PRIVILEGE_ADMIN;
    inquiry->knows_namespace = namespace.privileges & PRIVILEGE_ADMIN;
    return true;
}

static bool knows_scope(const struct inquiry *inquiry, int32_t scope)
{
    if (scope == inquiry->table->id)
        return true;
    return scope == CATALOG_SCOPE ? inquiry->knows_catalog : inquiry->knows_namespace;
}

static bool explain_grants(struct inquiry *inquiry, struct explanation *out, struct error *err)
{
    struct caller *as = &inquiry->stand_in.caller;

    out->privileges = inquiry->table->privileges;
    if (!meta_grants_behind(&as->db, as->arena, as->principal->id, inquiry->table, &out->grants,
                            &out->grant_count, err))
        return false;
    for (struct grant_behind *it = out->grants; it < out->grants + out->grant_count; it++)
        if (!knows_scope(inquiry, it->scope))
            *it = (struct grant_behind){{.on = it->grant.on, .privileges = it->grant.privileges}};
    return true;
}

static bool explain_rows(struct inquiry *inquiry, enum row_use use, struct explained_rows *rows,
                         struct error *err)
{
    struct caller *as = &inquiry->stand_in.caller;
    struct predicate admitted = PREDICATE_FALSE;
    struct filter_summary summary;

    inquiry->stand_in.has_withheld = false;
    if (inquiry->table->privileges & row_use_privilege(use) &&
        !policies_admit(as, inquiry->table, use, &admitted, err))
        return false;
    if (!filter_summarize(as, inquiry->table, use, &summary, err))
        return false;

    bool was_withheld = inquiry->stand_in.has_withheld;
    *rows = (struct explained_rows){row_extent_of(&admitted, was_withheld)};
    bool knows_governors = inquiry->knows_catalog || !inquiry->table->has_governors_rules;
    if (knows_governors && (inquiry->knows_namespace || !summary.has_inherited))
        rows->filter = summary.text;
    if (inquiry->knows_catalog && !was_withheld && rows->extent == EXTENT_FILTERED)
        rows->predicate = arena_copy(as->arena, &admitted, sizeof(admitted));
    return true;
}

static struct explained_policy explain_policy(const struct inquiry *inquiry,
                                              const struct policy_report *report)
{
    bool is_known = inquiry->knows_namespace || !report->is_inherited;
    bool was_withheld = false;

    for (size_t i = 0; report->outcome == POLICY_APPLIES && i < report->read_count; i++)
        was_withheld |= stand_in_has_withheld(&inquiry->stand_in, report->reads[i].id);
    return (struct explained_policy){
        .name = report->policy.name,
        .is_inherited = report->is_inherited,
        .is_governors = report->is_governors,
        .is_restrictive = report->policy.restrictive,
        .outcome = report->outcome,
        .to_read = row_extent_of(&report->to_read, was_withheld),
        .to_write = row_extent_of(&report->to_write, was_withheld),
        .definition = is_known ? &report->policy : NULL,
        .why_unfit = is_known ? report->why_unfit : NULL,
    };
}

static bool explain_policies(struct inquiry *inquiry, struct explanation *out, struct error *err)
{
    struct caller *as = &inquiry->stand_in.caller;
    struct policy_report *reports;
    size_t count;

    if (!policies_explain(as, inquiry->table, &reports, &count, err))
        return false;
    out->policies = ARENA_ARRAY(as->arena, struct explained_policy, count);
    for (size_t i = 0; i < count; i++)
        if (inquiry->knows_catalog || !reports[i].is_governors)
            out->policies[out->policy_count++] = explain_policy(inquiry, &reports[i]);
    return true;
}

static bool knows_roles(const struct inquiry *inquiry, const char *scope)
{
    if (text_is(scope, "source"))
        return inquiry->knows_catalog;
    return inquiry->knows_namespace || text_is(scope, "table");
}

static bool explain_masks(struct inquiry *inquiry, struct explanation *out, struct error *err)
{
    json_t *mask, *rule;
    size_t i, j;

    if (!masks_explain(&inquiry->stand_in.caller, inquiry->table, &out->masks, err))
        return false;
    json_array_foreach (out->masks, i, mask)
        json_array_foreach (json_object_get(mask, "rules"), j, rule)
            if (!knows_roles(inquiry, json_text_of(rule, "scope")))
                json_object_del(rule, "roles");
    return true;
}

static bool explain_as(struct inquiry *inquiry, const struct table *table, struct explanation *out,
                       struct error *err)
{
    if (!stand_in_open(&inquiry->stand_in, table->name, &inquiry->table, err))
        return false;
    if (!inquiry->table)
        return true;
    if (inquiry->table->id != table->id)
        return fail(err, ERR_STALE, "another table took the name");
    if (!explain_grants(inquiry, out, err))
        return false;
    if (!explain_rows(inquiry, ROWS_TO_READ, &out->to_read, err) ||
        !explain_rows(inquiry, ROWS_TO_WRITE, &out->to_write, err))
        return false;
    if (!explain_policies(inquiry, out, err) || !explain_masks(inquiry, out, err))
        return false;
    return access_confirm(&inquiry->stand_in.caller, inquiry->table, err);
}

bool access_explain(struct caller *caller, const struct table *table, const char *principal,
                    struct explanation *explanation, struct error *err)
{
    const struct explained_rows none = {EXTENT_NONE, "FALSE"};
    struct inquiry inquiry;

    assert(table->privileges & PRIVILEGE_ADMIN);
    *explanation = (struct explanation){
        .to_read = none, .to_write = none, .masks = json_keep(caller->arena, json_array())};
    if (!principals_look_up(caller, principal, &explanation->principal, err))
        return false;
    if (explanation->principal.is_disabled)
        return true;
    if (!find_standing(caller, table, &inquiry, err))
        return false;

    stand_in_begin(&inquiry.stand_in, caller);
    stand_in_become(&inquiry.stand_in, &explanation->principal, caller->arena);
    bool ok = explain_as(&inquiry, table, explanation, err);
    stand_in_end(&inquiry.stand_in);
    return ok && access_confirm(caller, table, err);
}
