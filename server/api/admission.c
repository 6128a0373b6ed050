#include "api/admission.h"

#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "access/principals.h"
#include "api/routes.h"
#include "http/server.h"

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
    struct caller again = {req->arena, req->caller.db, req->caller.catalog};

    bool ok = identify(req, &again, err);
    req->caller.db = again.db; /* it may have taken a connection */
    return ok;
}

static bool set_deadline(struct request *req, struct error *err)
{
    const char *header = exchange_header(req->exchange, "Tarn-Timeout");
    int64_t seconds = INT32_MAX;

    if (header && !integer_parse(header, 1, INT32_MAX, &seconds))
        return fail(err, ERR_INVALID_REQUEST, "a Tarn-Timeout is a whole number of seconds from 1");
    req->exchange->activity.deadline =
        req->entry.started_at + MIN(seconds * SECOND, req->services->request_life);
    return true;
}

static bool check_encoding(const struct request *req, struct error *err)
{
    const char *encoding = exchange_header(req->exchange, "Content-Encoding");

    return !encoding || strcasecmp(encoding, "identity") == 0 ||
           fail(err, ERR_INVALID_REQUEST,
                "a body cannot have a Content-Encoding; send it as it is");
}

/* A body that is not parsed as JSON needs no more memory than it has. */
static bool reserve_memory(struct request *req, struct error *err)
{
    struct bytes body = exchange_body(req->exchange);
    const struct principal *principal = req->caller.principal;
    int32_t owner = principal ? principal->id : (int32_t)req->latch.resume.owner;

    if (req->body_failure.code) {
        *err = req->body_failure;
        return false;
    }
    if (body.size > 0 && body.size <= MAX_JSON_BYTES && req->route->kind != ROUTE_SIGNED &&
        !bytes_start_with(body, "PAR1"))
        budget_reserve(req->services->budget, req->arena, owner, json_memory_bound(body),
                       &req->latch);
    return request_then(req, request_attempt, NULL);
}

/* Nothing but the head is read for a client that has no credential. */
static bool receive_body(struct request *req, struct error *err)
{
    const struct route *route = req->route;

    if (!request_authenticate(req, err) || (route->admit && !route->admit(req, err)))
        return false;
    if (req->caller.principal || route->admit)
        http_receive(req->exchange, &req->latch, &req->body_failure);
    return request_then(req, reserve_memory, NULL);
}

bool request_admit(struct request *req, struct error *err)
{
    if (!route_find(req, err))
        return false;
    req->entry.action = req->route->action;
    req->entry.table = request_param(req, "table");
    if (!set_deadline(req, err) || !check_encoding(req, err))
        return false;
    return req->exchange->is_body_pending ? receive_body(req, err) : reserve_memory(req, err);
}
