#include "api/handlers.h"

#include "write/define.h"

static json_t *render(const struct request *req, const struct namespace_info *space)
{
    return json_pack("{s:s, s:o, s:o}", "name", space->name, "created_at",
                     render_time(req, space->created_at), "privileges",
                     privileges_to_json(space->privileges));
}

static bool path_name(struct request *req, struct name *name, struct error *err)
{
    return namespace_name_parse(req->arena, request_param(req, "namespace"), name, err);
}

static bool body_name(struct request *req, const char *field, struct name *name, struct error *err)
{
    const char *text;

    return request_read(req, MEMBERS({field, .string = &text, .required = true}), err) &&
           namespace_name_parse(req->arena, text, name, err);
}

static bool describe(struct request *req, struct name name, struct error *err)
{
    struct namespace_info space;

    return access_open_namespace(&req->caller, name, PRIVILEGE_ANY, &space, err) &&
           reply_json(req, render(req, &space));
}

bool api_create_namespace(struct request *req, struct error *err)
{
    struct name name;

    return body_name(req, "name", &name, err) && define_namespace(&req->caller, name, err) &&
           describe(req, name, err);
}

bool api_list_namespaces(struct request *req, struct error *err)
{
    struct namespace_info *spaces;
    struct page page;

    if (!request_page(req, &page, err) ||
        !access_list_namespaces(&req->caller, &page, &spaces, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(items, render(req, &spaces[i]));
    return reply_page(req, "namespaces", items, &page);
}

bool api_get_namespace(struct request *req, struct error *err)
{
    struct name name;

    return path_name(req, &name, err) && describe(req, name, err);
}

bool api_rename_namespace(struct request *req, struct error *err)
{
    struct name from, to;

    return path_name(req, &from, err) && body_name(req, "to", &to, err) &&
           rename_namespace(&req->caller, from, to, err) && describe(req, to, err);
}

bool api_drop_namespace(struct request *req, struct error *err)
{
    struct name name;

    return path_name(req, &name, err) && request_read(req, NO_MEMBERS, err) &&
           drop_namespace(&req->caller, name, err) && reply_json(req, json_object());
}
