#include "http/transport.h"

#include <assert.h>

struct transport *transport_new(struct budget *budget, const char *scratch, size_t max_body)
{
    struct arena *arena = arena_new();
    struct transport *transport = ARENA_NEW(arena, struct transport);

    transport->exchange.arena = arena;
    transport->exchange.method = "";
    transport->exchange.body = body_new(arena, scratch);
    transport->budget = budget;
    parser_begin(&transport->parser, &transport->exchange, max_body);
    return transport;
}

void transport_charge(struct transport *transport, size_t bytes)
{
    transport->charged += bytes;
    budget_charge(transport->budget, (ssize_t)bytes);
}

void transport_wake(struct transport *transport, const struct error *failure)
{
    struct latch *latch = transport->waiter.latch;

    assert(latch);
    budget_charge(transport->budget, -(ssize_t)transport->part.charged);
    transport->part.charged = 0;
    if (failure && transport->waiter.failure)
        *transport->waiter.failure = *failure;
    transport->waiter.latch = NULL;
    latch_done(latch);
}

void transport_wake_disconnected(struct transport *transport)
{
    struct error err;

    activity_cancel(&transport->exchange.activity, CANCEL_DISCONNECTED);
    activity_explain(&transport->exchange.activity, &err);
    transport_wake(transport, &err);
}

void transport_free(struct transport *transport)
{
    budget_charge(transport->budget, -(ssize_t)transport->charged);
    arena_free(transport->exchange.arena);
}
