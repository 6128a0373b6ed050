#include "api/write_reply.h"

#include "api/attempt.h"

static bool advance(struct request *req, struct continuation *continuation, struct error *err)
{
    struct pending_write *pending =
        &CONTAINER_OF(continuation, struct write_reply, continuation)->pending;

    if (!write_advance(pending, err))
        return false;
    if (pending->stage == WRITE_OUTDATED)
        return request_then(req, request_attempt);
    if (pending->stage != WRITE_DONE)
        return request_continue(req, continuation);
    if (pending->is_replay)
        return reply_replay(req, pending->result);
    req->reply = pending->result;
    return true;
}

struct write_reply *write_reply_new(struct request *req)
{
    struct write_reply *reply = ARENA_NEW(req->arena, struct write_reply);

    reply->continuation.resume = advance;
    return reply;
}
