/* /v1/requests: what the daemons are doing, and stopping it. */
#include "api/handlers.h"

bool api_list_requests(struct request *req, struct error *err)
{
    json_t *requests;

    if (!access_open_catalog(&req->caller, PRIVILEGE_ADMIN, err))
        return false;
    if (!registry_list(req->services->registry, &req->caller.db, req->arena, &req->entry, &requests,
                       err))
        return false;
    return reply_json(req, json_pack("{s:O}", "requests", requests));
}

bool api_cancel_request(struct request *req, struct error *err)
{
    const char *id = request_param(req, "id");
    bool was_found;

    if (!access_open_catalog(&req->caller, PRIVILEGE_ADMIN, err))
        return false;
    if (!request_read(req, NO_MEMBERS, err))
        return false;
    if (!text_is_utf8(id))
        return fail(err, ERR_INVALID_REQUEST, "a request's id must be UTF-8");
    if (!registry_cancel(req->services->registry, &req->caller.db, id, &was_found, err))
        return false;
    return reply_json(req, json_pack("{s:b}", "cancelled", was_found));
}
