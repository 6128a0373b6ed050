#include "api/attempt.h"

#include <assert.h>
#include <string.h>

#include "api/audit_events.h"
#include "api/authentication.h"

enum { MAX_KEY_BYTES = 255 };

static bool parse_key(struct request *req, struct error *err)
{
    const struct exchange *exchange = req->exchange;
    const char *key = exchange_header(exchange, "Idempotency-Key");

    if (!key || req->write.key.is_set)
        return true;
    if (!*key || strlen(key) > MAX_KEY_BYTES)
        return fail(err, ERR_INVALID_REQUEST, "an Idempotency-Key is 1 to %d bytes long",
                    MAX_KEY_BYTES);
    write_set_key(&req->write, key, exchange->method, exchange->target, exchange_body(exchange));
    return true;
}

static bool run_change(struct request *req, struct error *err)
{
    json_t *replay;

    if (!parse_key(req, err))
        return false;
    if (!write_begin_change(&req->write, &replay, err))
        return false;
    if (replay)
        return reply_replay(req, replay);
    if (!req->route->handle(req, err))
        return false;
    assert(req->reply && !req->next); /* a wait would end the transaction */
    if (!audit_change(req, err))
        return false;
    return write_end_change(&req->write, req->reply, err);
}

/* An optimistic attempt skips the key's look-up too: the committer refuses a key that is taken. */
static bool run_append(struct request *req, struct error *err)
{
    json_t *replay = NULL;

    if (!parse_key(req, err))
        return false;
    if (!req->caller.optimistic && !write_find_replay(&req->write, &replay, err))
        return false;
    if (replay)
        return reply_replay(req, replay);
    return req->route->handle(req, err);
}

/*
 * Only the first attempt may. A stamp covers the principal, but not who acts as it. Nor does it
 * cover a branch's choice of fork, which the committer checks and a plan does not.
 */
static bool may_be_optimistic(const struct request *req)
{
    if (req->caller.recent || exchange_header(req->exchange, ACT_AS_HEADER))
        return false;
    if (req->route->kind == ROUTE_PLAN)
        return !exchange_header(req->exchange, BRANCH_HEADER);
    return req->route->kind == ROUTE_APPEND;
}

bool request_attempt(struct request *req, struct error *err)
{
    if (may_be_optimistic(req))
        caller_begin_optimism(&req->caller, &req->services->recent);
    req->reply = NULL;
    req->new_token = NULL;
    if (!request_authenticate(req, err))
        return false;

    switch (req->route->kind) {
    case ROUTE_CHANGE:
        return run_change(req, err);
    case ROUTE_APPEND:
        return run_append(req, err);
    case ROUTE_QUEUE:
        return parse_key(req, err) && req->route->handle(req, err);
    default:
        return req->route->handle(req, err);
    }
}
