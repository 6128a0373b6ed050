/* What the event loop keeps for an exchange. Only the files of http/ see it. */
#ifndef TARN_HTTP_TRANSPORT_H
#define TARN_HTTP_TRANSPORT_H

#include <event2/buffer.h>

#include "base/budget.h"
#include "http/parser.h"

/* It lives in its exchange's arena, and may outlive its connection. */
struct transport {
    struct exchange exchange; /* first, so that an exchange is its transport */
    struct server *server;
    struct connection *connection; /* NULL once that has gone */
    struct parser parser;
    struct budget *budget;
    size_t charged;

    bool is_handed_over; /* the handler has it, or has had it */
    struct {
        struct latch *latch;
        struct error *failure;
    } receiver;                   /* set while the handler waits for the body */
    STAILQ_ENTRY(transport) link; /* on its way back to the loop */
};

struct transport *transport_new(struct budget *budget, const char *scratch, size_t max_body);
void transport_charge(struct transport *transport, size_t bytes);
/* Resumes the handler that waits for the body. `failure` is NULL if that is whole. */
void transport_wake(struct transport *transport, const struct error *failure);
/*
 * Adds the reply to `output`, but for its first `skipped` bytes. The transport is freed once
 * `output` has let go of the last one.
 */
void transport_write(struct transport *transport, bool closes, size_t skipped,
                     struct evbuffer *output);
void transport_free(struct transport *transport);

#endif
