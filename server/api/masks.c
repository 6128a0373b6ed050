/* A table's column masks. */
#include "api/handlers.h"

#include "access/masks.h"

static json_t *render(const struct mask_record *mask)
{
    return json_pack("{s:s, s:O?, s:s, s:O*}", "column", mask->column, "roles", mask->roles, "mask",
                     mask->kind, "value", mask->value);
}

bool api_put_mask(struct request *req, struct error *err)
{
    struct mask_record mask = {.column = request_param(req, "column")};
    const struct table *table;
    struct table_name name;
    bool replaces = false;

    if (!request_table_name(req, &name, err))
        return false;
    if (!access_lock_table(&req->caller, &name, &table, err))
        return false;
    if (!request_read(req,
                      MEMBERS({"roles", .array = &mask.roles},
                              {"mask", .string = &mask.kind, .required = true},
                              {"value", .any = &mask.value}, {"replace", .boolean = &replaces}),
                      err))
        return false;
    if (!masks_put(&req->caller, table, &mask, replaces, err))
        return false;
    return reply_json(req, render(&mask));
}

bool api_list_masks(struct request *req, struct error *err)
{
    struct mask_record *masks;
    const struct table *table;
    size_t count;

    if (!request_table(req, PRIVILEGE_ADMIN, &table, err))
        return false;
    if (!masks_list(&req->caller, table, &masks, &count, err))
        return false;

    json_t *items = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(items, render(&masks[i]));
    return reply_json(req, json_pack("{s:o}", "masks", items));
}

bool api_drop_mask(struct request *req, struct error *err)
{
    const struct table *table;
    struct table_name name;

    if (!request_table_name(req, &name, err))
        return false;
    if (!access_lock_table(&req->caller, &name, &table, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!masks_drop(&req->caller, table, request_param(req, "column"), err))
        return false;
    return reply_json(req, json_object());
}
