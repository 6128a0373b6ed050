/* A table's row policies. */
#include "api/handlers.h"

#include "access/policies.h"
#include "api/paging.h"

static json_t *render(const struct policy *policy)
{
    return json_pack("{s:s, s:O?, s:s, s:s?, s:b}", "name", policy->name, "roles", policy->roles,
                     "using", policy->using_rule, "check", policy->check_rule, "restrictive",
                     policy->restrictive);
}

static bool describe(struct request *req, const struct table *table, struct error *err)
{
    struct policy policy;

    if (!policies_find(&req->caller, table, request_param(req, "policy"), &policy, err))
        return false;
    return reply_json(req, render(&policy));
}

bool api_put_policy(struct request *req, struct error *err)
{
    struct policy policy = {.name = request_param(req, "policy")};
    const struct table *table;
    struct table_name name;

    if (!request_table_name(req, &name, err))
        return false;
    if (!access_lock_table(&req->caller, &name, &table, err))
        return false;
    if (!request_read(req,
                      MEMBERS({"roles", .array = &policy.roles},
                              {"using", .string = &policy.using_rule, .required = true},
                              {"check", .string = &policy.check_rule},
                              {"restrictive", .boolean = &policy.restrictive}),
                      err))
        return false;
    if (!policies_put(&req->caller, table, &policy, err))
        return false;
    return describe(req, table, err);
}

bool api_list_policies(struct request *req, struct error *err)
{
    const struct table *table;
    struct policy *policies;
    struct page page;

    if (!request_table(req, PRIVILEGE_ADMIN, &table, err))
        return false;
    if (!request_page(req, &page, err))
        return false;
    if (!policies_list(&req->caller, table, &page, &policies, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render(&policies[i]));
    return reply_page(req, "policies", items, &page);
}

bool api_get_policy(struct request *req, struct error *err)
{
    const struct table *table;

    return request_table(req, PRIVILEGE_ADMIN, &table, err) && describe(req, table, err);
}

bool api_drop_policy(struct request *req, struct error *err)
{
    const struct table *table;
    struct table_name name;

    if (!request_table_name(req, &name, err))
        return false;
    if (!access_lock_table(&req->caller, &name, &table, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!policies_drop(&req->caller, table, request_param(req, "policy"), err))
        return false;
    return reply_json(req, json_object());
}
