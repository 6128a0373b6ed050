#include "api/authentication.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "access/principals.h"

static bool act_as(const struct request *req, struct caller *caller, struct error *err)
{
    const char *header = exchange_header(req->exchange, ACT_AS_HEADER);
    size_t size;

    if (!header)
        return true;
    if (req->route->manages)
        return fail(err, ERR_FORBIDDEN, "access is managed only in one's own name");

    char *name = or_abort(evhttp_uridecode(header, false, &size));
    arena_defer(req->arena, free, name);
    return principals_act_as(caller, strlen(name) == size ? name : "", req->route->previews, err);
}

static bool identify(const struct request *req, struct caller *caller, struct error *err)
{
    const char *token = request_token(req);

    if (!token)
        return fail(err, ERR_UNAUTHENTICATED, "send the header \"Authorization: Bearer TOKEN\"");
    return caller_authenticate(caller, req->services->oidc, token, err) && act_as(req, caller, err);
}

bool request_authenticate(struct request *req, struct error *err)
{
    struct caller *caller = &req->caller;

    if (req->route->kind == ROUTE_PUBLIC)
        return true;
    if (!vault_read(req->services->vault, &caller->db, &caller->secrets, err))
        return false;
    if (req->route->kind == ROUTE_SIGNED)
        return true;
    if (!identify(req, caller, err))
        return false;
    req->entry.principal = caller->principal->name;
    return true;
}

bool request_confirm_caller(struct request *req, struct error *err)
{
    struct caller again = {
        .arena = req->arena, .db = req->caller.db, .catalog = req->caller.catalog};

    bool ok = identify(req, &again, err);
    req->caller.db = again.db; /* it may have taken a connection */
    return ok;
}
