/*
 * A transport is what the event loop keeps beside an exchange. Only the files of http/ use it.
 *
 * It lives in its exchange's arena, and has one owner at a time: first the connection, then the
 * handler, and last the output buffer, which frees it when the reply has gone. While the handler
 * has it the loop leaves the arena alone, and the connection may close.
 */
#ifndef TARN_HTTP_TRANSPORT_H
#define TARN_HTTP_TRANSPORT_H

#include <event2/buffer.h>

#include "base/budget.h"
#include "http/parser.h"

struct transport {
    struct exchange exchange;
    struct server *server;
    struct connection *connection; /* NULL once that has gone */
    struct parser parser;
    struct budget *budget;
    size_t charged; /* bytes of the request and the reply that count against the budget */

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
/* The same when the connection has closed. It cancels the request, and that is the failure. */
void transport_wake_disconnected(struct transport *transport);
/*
 * Adds the reply to `output`, but for its first `skipped` bytes. The transport is freed once
 * `output` has let go of the last one.
 */
void transport_write(struct transport *transport, bool closes, size_t skipped,
                     struct evbuffer *output);
void transport_free(struct transport *transport);

#endif
