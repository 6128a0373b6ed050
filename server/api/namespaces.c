/* Defining, describing and listing namespaces. */
#include "api/handlers.h"

#include "access/listing.h"
#include "api/paging.h"
#include "write/clones.h"
#include "write/define.h"

static json_t *render(const struct request *req, const struct namespace_info *space)
{
    return json_pack("{s:s, s:s*, s:o, s:o}", "name", space->name, "store", space->store,
                     "created_at", render_time(req, space->created_at), "privileges",
                     privileges_to_json(space->privileges));
}

static bool path_name(struct request *req, struct name *name, struct error *err)
{
    return namespace_name_parse(req->arena, request_param(req, "namespace"), name, err);
}

static bool new_name(struct request *req, struct name *name, struct error *err)
{
    const char *text;

    if (!request_read(req, MEMBERS({"to", .string = &text, .required = true}), err))
        return false;
    return namespace_name_parse(req->arena, text, name, err);
}

static bool describe(struct request *req, struct name name, struct error *err)
{
    struct namespace_info space;

    if (!access_open_namespace(&req->caller, name, PRIVILEGE_ANY, &space, err))
        return false;
    return reply_json(req, render(req, &space));
}

bool api_create_namespace(struct request *req, struct error *err)
{
    struct namespace_spec spec = {.router = req->services->backend.store};
    const char *name;

    if (!request_read(
            req,
            MEMBERS({"name", .string = &name, .required = true}, {"store", .string = &spec.store}),
            err))
        return false;
    if (!namespace_name_parse(req->arena, name, &spec.name, err))
        return false;
    if (!write_create_namespace(&req->caller, spec, err))
        return false;
    return describe(req, spec.name, err);
}

bool api_list_namespaces(struct request *req, struct error *err)
{
    struct namespace_info *spaces;
    struct page page;

    if (!request_page(req, &page, err))
        return false;
    if (!access_list_namespaces(&req->caller, &page, &spaces, err))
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

    if (!path_name(req, &from, err))
        return false;
    if (!new_name(req, &to, err))
        return false;
    if (!write_rename_namespace(&req->caller, from, to, err))
        return false;
    return describe(req, to, err);
}

bool api_clone_namespace(struct request *req, struct error *err)
{
    struct namespace_clone clone = {.version = -1};
    const char *to;

    if (!path_name(req, &clone.from, err))
        return false;
    if (!request_read(req,
                      MEMBERS({"to", .string = &to, .required = true},
                              {"version", .integer = &clone.version, .max = JSON_SAFE_MAX},
                              {"tag", .string = &clone.tag},
                              {"detach", .boolean = &clone.detaches}),
                      err))
        return false;
    if (!namespace_name_parse(req->arena, to, &clone.to, err))
        return false;
    if (!write_clone_namespace(&req->caller, &clone, err))
        return false;
    return reply_json(req, json_pack("{s:s, s:I, s:o*}", "name", clone.to.text, "tables",
                                     (json_int_t)clone.table_count, "version",
                                     clone.made_in ? json_integer(clone.made_in) : NULL));
}

bool api_drop_namespace(struct request *req, struct error *err)
{
    struct name name;

    if (!path_name(req, &name, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!write_drop_namespace(&req->caller, name, err))
        return false;
    return reply_json(req, json_object());
}
