/* Grants of privileges to roles. */
#include "api/handlers.h"

#include "access/grants.h"
#include "api/paging.h"

static json_t *render(const struct grant *grant)
{
    return json_pack("{s:s, s:s, s:o}", "role", grant->role, "on", grant->on, "privileges",
                     privileges_to_json(grant->privileges));
}

static bool parse_grant(struct request *req, struct grant *grant, struct error *err)
{
    json_t *privileges;

    if (!request_read(req,
                      MEMBERS({"role", .string = &grant->role, .required = true},
                              {"on", .string = &grant->on, .required = true},
                              {"privileges", .array = &privileges, .required = true}),
                      err))
        return false;
    return privileges_from_json(privileges, &grant->privileges, err);
}

bool api_grant(struct request *req, struct error *err)
{
    struct grant grant;

    if (!parse_grant(req, &grant, err))
        return false;
    if (!grants_give(&req->caller, &grant, err))
        return false;
    return reply_json(req, render(&grant));
}

bool api_revoke(struct request *req, struct error *err)
{
    struct grant grant;

    if (!parse_grant(req, &grant, err))
        return false;
    if (!grants_revoke(&req->caller, &grant, err))
        return false;
    return reply_json(req, render(&grant));
}

bool api_list_grants(struct request *req, struct error *err)
{
    struct grant *grants;
    struct page page;

    if (!request_page(req, &page, err))
        return false;
    if (!grants_list(&req->caller, request_param(req, "on"), request_param(req, "role"), &page,
                     &grants, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render(&grants[i]));
    return reply_page(req, "grants", items, &page);
}
